"""Generates COCO keypoint labels and results, and scores them with pycocotools.

Usage: python tools/checks/keypoints.py               rewrites the fixture of packages/train/src/metrics
       python tools/checks/keypoints.py FOLDER COUNT  writes that many random cases, for keypoints.mjs
"""

import contextlib
import io
import json
import math
import random
import sys
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

sys.path.append(str(Path(__file__).resolve().parents[1] / "fixtures"))
from metrics import FIXTURES, HEIGHT, WIDTH, random_box

PARTS = ["eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"]
PERSON = ["nose", *(f"{side}_{part}" for part in PARTS for side in ["left", "right"])]
ANIMAL = ["nose", "left_ear", "right_ear", "tail"]
DEFAULT_SIGMA = 0.05
FIGURES = ["ap", "ap50", "ap75", "apMedium", "apLarge", "ar100", "ar50", "ar75", "arMedium", "arLarge"]


def person_box(rng):
    """Keypoints have figures for medium and large objects only."""
    box = random_box(rng)
    return box if rng.random() < 0.6 else [*box[:2], rng.randint(60, 160), rng.randint(100, 200)]


def generate(rng, names, image_count, has_boxes):
    """Objects overlap, lack some or all points, or are crowds. Scores tie, and an image may pass the limit of 20."""
    images, annotations, results = [], [], []
    for image_id in rng.sample(range(10 * image_count), image_count):
        images.append({"id": image_id, "file_name": f"{image_id}.jpg", "width": WIDTH, "height": HEIGHT})
        objects = []
        for _ in range(rng.randint(1, 7)):
            box = objects[-1][0]["bbox"] if objects and rng.random() < 0.2 else person_box(rng)
            x, y, width, height = box
            places = [(round(x + width * rng.random()), round(y + height * rng.random())) for _ in names]
            share = rng.choice([0, 0.3, 0.8, 1, 1])
            flags = [rng.choice([1, 2]) if rng.random() < share else 0 for _ in names]
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": rng.choice([1, 1, 1, 5]),
                "bbox": box,
                "area": round(width * height * rng.choice([1, 0.6]), 2),
                "iscrowd": int(rng.random() < 0.12),
                "keypoints": [v for place, flag in zip(places, flags) for v in (*(place if flag else (0, 0)), flag)],
                "num_keypoints": sum(flag > 0 for flag in flags),
            }
            annotations.append(annotation)
            objects.append((annotation, places))
        for _ in range(rng.choice([0, 8, 12, 16, 34])):
            target, places = rng.choice(objects)
            noise = rng.choice([0.01, 0.04, 0.08, 0.3, 2])
            spread = noise * math.sqrt(target["area"])
            points = [v for place in places for v in (*(round(rng.gauss(at, spread), 1) for at in place), 1)]
            score = round(rng.uniform(0, 1) * (1 if noise < 0.1 else 0.6), rng.choice([1, 6]))
            result = {"image_id": image_id, "category_id": target["category_id"], "keypoints": points, "score": score}
            results.append({**result, "bbox": person_box(rng)} if has_boxes else result)
    categories = [{"id": id, "name": f"class {id}", "keypoints": names} for id in [1, 5]]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}, results


def write_case(folder, seed, names, image_count, has_boxes):
    def write(name, value):
        (folder / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")
        return str(folder / name)

    folder.mkdir(parents=True, exist_ok=True)
    labels, results = generate(random.Random(seed), names, image_count, has_boxes)
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(write("person_keypoints_val.json", labels))
        evaluation = COCOeval(truth, truth.loadRes(write("results.json", results)), "keypoints")
        if names != PERSON:
            evaluation.params.kpt_oks_sigmas = np.full(len(names), DEFAULT_SIGMA)
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    write("expected.json", {name: None if value < 0 else value for name, value in zip(FIGURES, evaluation.stats)})


if __name__ == "__main__":
    if len(sys.argv) == 1:
        write_case(FIXTURES / "keypoints", 0, PERSON, 10, False)
    for seed in range(int(sys.argv[2]) if len(sys.argv) > 1 else 0):
        write_case(Path(sys.argv[1]) / str(seed), seed, [PERSON, ANIMAL][seed % 2], 16, seed % 4 < 2)
