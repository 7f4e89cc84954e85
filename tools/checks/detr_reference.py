"""Prints the AP of the transformers library's detector as JSON, for detr.mjs.

python tools/checks/detr_reference.py MODEL_FOLDER LABELS.json IMAGES
"""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path

import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from transformers import AutoImageProcessor, AutoModelForObjectDetection


def detect(folder, truth, images):
    model = AutoModelForObjectDetection.from_pretrained(folder).eval()
    processor = AutoImageProcessor.from_pretrained(folder)
    categories = {category["name"]: key for key, category in truth.cats.items()}
    for key, entry in truth.imgs.items():
        image = Image.open(Path(images) / entry["file_name"]).convert("RGB")
        with torch.inference_mode():
            outputs = model(**processor(images=image, return_tensors="pt"))
        (found,) = processor.post_process_object_detection(outputs, threshold=0, target_sizes=[image.size[::-1]])
        for score, label, (x1, y1, x2, y2) in zip(*(found[field].tolist() for field in ("scores", "labels", "boxes"))):
            if (category := categories.get(model.config.id2label[label])) is not None:
                yield {"image_id": key, "category_id": category, "bbox": [x1, y1, x2 - x1, y2 - y1], "score": score}


if __name__ == "__main__":
    folder, labels, images = sys.argv[1:]
    with redirect_stdout(sys.stderr):
        truth = COCO(labels)
        evaluation = COCOeval(truth, truth.loadRes(list(detect(folder, truth, images))), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    print(json.dumps({"ap": evaluation.stats[0], "ap50": evaluation.stats[1]}))
