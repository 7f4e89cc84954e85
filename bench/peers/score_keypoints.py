"""Prints pycocotools' keypoint AP for keypoints.mjs, and the points' errors: python score_keypoints.py LABELS RESULTS"""

import json
import sys
from pathlib import Path

import numpy as np
from coco_figures import average_precisions
from pycocotools import mask

labels, results = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
objects = [one | {"image_id": image} for image, sample in enumerate(labels["val"]) for one in sample["objects"]]


def errors_of(one, order=slice(None)):
    """For each labelled point, the distance to that of the best detection on the object, or infinity without one."""
    truth = np.reshape(one["keypoints"], (-1, 3))
    for x1, y1, x2, y2, category, _, *points in results[one["image_id"]]:
        if category == one["category_id"] and mask.iou([[x1, y1, x2 - x1, y2 - y1]], [one["bbox"]], [0])[0, 0] >= 0.5:
            return np.linalg.norm(np.reshape(points, (-1, 3))[order, :2] - truth[:, :2], axis=1)[truth[:, 2] > 0]
    return np.full(one["num_keypoints"], np.inf)


found = [
    {"image_id": image, "category_id": int(row[4]), "score": row[5], "keypoints": row[6:]}
    for image, rows in enumerate(results)
    for row in rows
]
aps = average_precisions(labels, objects, found, "keypoints")
labelled = [one for one in objects if one["num_keypoints"] and not one["iscrowd"]]
median = float(np.median(np.concatenate([errors_of(one) for one in labelled])))
swapped = sum(bool(errors_of(one, labels.get("mirror", slice(None))).sum() < errors_of(one).sum()) for one in labelled)
print(json.dumps({"aps": aps, "median": median if median < np.inf else None, "swapped": swapped, "objects": len(labelled)}))
