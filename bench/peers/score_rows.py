"""Prints pycocotools' AP and AP50 for fine-tune.mjs: python score_rows.py LABELS RESULTS"""

import json
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def entry(image, x1, y1, x2, y2, category, score=1):
    box = [x1, y1, x2 - x1, y2 - y1]
    return {"image_id": image, "category_id": int(category), "bbox": box, "area": box[2] * box[3], "score": score}


labels, results = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
objects = [
    entry(image, *row) | {"iscrowd": is_crowd}
    for image, sample in enumerate(labels["val"])
    for is_crowd, kind in enumerate(["objects", "crowds"])
    for row in sample[kind]
]
if not any(results):
    print([0, 0])
    sys.exit()
with redirect_stdout(StringIO()):
    truth = COCO()
    truth.dataset = {
        "images": [{"id": image} for image in range(len(labels["val"]))],
        "categories": [{"id": category} for category in range(labels["classes"])],
        "annotations": [one | {"id": key} for key, one in enumerate(objects, 1)],
    }
    truth.createIndex()
    found = truth.loadRes([entry(image, *row) for image, rows in enumerate(results) for row in rows])
    evaluation = COCOeval(truth, found, "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
print(json.dumps(evaluation.stats[:2].tolist()))
