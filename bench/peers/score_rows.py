"""Prints pycocotools' AP and AP50 for fine-tune.mjs: python score_rows.py LABELS RESULTS"""

import json
import sys
from pathlib import Path

from coco_figures import average_precisions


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
found = [entry(image, *row) for image, rows in enumerate(results) for row in rows]
print(json.dumps(average_precisions(labels, objects, found, "bbox")[:2]))
