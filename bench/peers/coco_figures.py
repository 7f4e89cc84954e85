"""pycocotools' figures for the labels and the detections of a timed training."""

from contextlib import redirect_stdout
from io import StringIO

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def average_precisions(labels, objects, found, kind):
    """AP, AP50 and AP75. `objects` are COCO annotations without ids, and `kind` is "bbox" or "keypoints"."""
    if not found:
        return [0, 0, 0]
    with redirect_stdout(StringIO()):
        truth = COCO()
        truth.dataset = {
            "images": [{"id": image} for image in range(len(labels["val"]))],
            "categories": [{"id": category} for category in range(labels["classes"])],
            "annotations": [one | {"id": key} for key, one in enumerate(objects, 1)],
        }
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(found), kind)
        if kind == "keypoints":
            evaluation.params.kpt_oks_sigmas = np.array(labels["sigmas"])
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats[:3].tolist()
