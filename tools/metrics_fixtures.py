"""Generates COCO labels and detections, for bench/ too.

Run as a script, it scores two small cases with pycocotools, and rewrites the fixtures of packages/train/src/metrics.
"""

import contextlib
import io
import json
import math
import random
from pathlib import Path

from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIXTURES = Path(__file__).parent.parent / "packages/train/src/metrics/fixtures"
WIDTH, HEIGHT = 320, 240


def random_box(rng):
    """Sides often lie on a size range's border, and boxes may reach past the right and bottom edges."""
    if rng.random() < 0.2:
        width = height = rng.choice([32, 96])
    else:
        width, height = (rng.randint(2, rng.choice([8, 20, 45])) * 4 for _ in range(2))
    return [round(rng.uniform(0, WIDTH - 40), 1), rng.randrange(0, HEIGHT - 40, 4), width, height]


def nearby_box(rng, box):
    """Some overlap `box` by exactly a threshold."""
    x, y, width, height = box
    if rng.random() < 0.3:
        return [x, y, width, round(height * rng.choice([0.5, 0.75, 1]), 4)]
    spread = rng.choice([0.03, 0.1, 0.25])
    sides = [width, height, width, height]
    return [round(value + side * rng.uniform(-spread, spread), 2) for value, side in zip(box, sides)]


def generate(image_count, class_count, detection_count):
    """Ids have gaps and no order, scores tie, and the last class has no objects."""
    rng = random.Random(0)
    category_ids = [3 * index for index in range(class_count)]
    images, annotations, results = [], [], []
    for image_id in rng.sample(range(10 * image_count), image_count):
        images.append({"id": image_id, "file_name": f"{image_id}.jpg", "width": WIDTH, "height": HEIGHT})
        present = rng.choices(category_ids[:-1], k=3)
        objects = []
        for _ in range(rng.randint(0, 14)):
            box = nearby_box(rng, objects[-1]["bbox"]) if objects and rng.random() < 0.3 else random_box(rng)
            box[0], box[1] = min(box[0], WIDTH - 1), min(box[1], HEIGHT - 1)
            objects.append({
                "id": len(annotations) + len(objects) + 1,
                "image_id": image_id,
                "category_id": rng.choice(present),
                "bbox": box,
                "area": round(box[2] * box[3] * rng.choice([1, 0.6]), 2),
                "iscrowd": int(rng.random() < 0.1),
            })
        annotations += objects
        for _ in range(detection_count):
            if objects and rng.random() < 0.4:
                target = rng.choice(objects)
                category_id, box = target["category_id"], nearby_box(rng, target["bbox"])
                score = rng.uniform(0.2, 1)
            else:
                category_id, box, score = rng.choice(category_ids), random_box(rng), rng.uniform(0, 0.7)
            score = round(score, rng.choice([1, 6]))
            results.append({"image_id": image_id, "category_id": category_id, "bbox": box, "score": score})
    categories = [{"id": id, "name": f"class {id}"} for id in category_ids]
    return {"info": {}, "images": images, "annotations": annotations, "categories": categories}, results


def outline(rng, box):
    """A rough ellipse in the box."""
    x, y, width, height = box
    points = []
    for step in range(8):
        angle, reach = step * math.pi / 4, rng.uniform(0.42, 0.5)
        points += [x + width * (0.5 + reach * math.cos(angle)), y + height * (0.5 + reach * math.sin(angle))]
    return [round(value, 1) for value in points]


def add_masks(labels, results):
    """Some objects have two parts, crowds are RLE, and results have masks in the place of their boxes."""
    rng = random.Random(1)

    def encode(parts):
        rle = masks.merge(masks.frPyObjects(parts, HEIGHT, WIDTH))
        return {"size": rle["size"], "counts": rle["counts"].decode()}

    for annotation in labels["annotations"]:
        parts = [outline(rng, annotation["bbox"]) for _ in range(rng.choice([1, 1, 2]))]
        annotation["segmentation"] = encode(parts) if annotation["iscrowd"] else parts
    for result in results:
        result["segmentation"] = encode([outline(rng, result.pop("bbox"))])


def mean_defined(values):
    defined = values[values > -1]
    return float(defined.mean()) if defined.size else None


def score(labels_file, results_file, limit, kind):
    """The twelve figures and each class's AP. `summarize` is of no use here: it fixes AP's limit at 100."""
    with contextlib.redirect_stdout(io.StringIO()):
        labels = COCO(labels_file)
        evaluation = COCOeval(labels, labels.loadRes(str(results_file)), "segm" if kind == "mask" else "bbox")
        evaluation.params.maxDets = [1, 10, limit]
        evaluation.evaluate()
        evaluation.accumulate()
    precision, recall = evaluation.eval["precision"][..., 2], evaluation.eval["recall"]
    sizes = {"Small": 1, "Medium": 2, "Large": 3}
    arrays = {
        "ap": precision[..., 0],
        "ap50": precision[0, ..., 0],
        "ap75": precision[5, ..., 0],
        **{f"ap{name}": precision[..., size] for name, size in sizes.items()},
        **{name: recall[..., 0, index] for index, name in enumerate(["ar1", "ar10", "ar100"])},
        **{f"ar{name}": recall[..., size, 2] for name, size in sizes.items()},
    }
    classes = [mean_defined(precision[:, :, index, 0]) for index in range(precision.shape[2])]
    figures = {name: mean_defined(values) for name, values in arrays.items()}
    return {"maxDetections": limit, kind: figures, "classes": classes}


def write_case(folder, kind, sizes, limits):
    def write(name, value):
        (folder / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")
        return folder / name

    folder.mkdir(parents=True, exist_ok=True)
    labels, results = generate(*sizes)
    if kind == "mask":
        add_masks(labels, results)
    files = write("instances_val.json", labels), write("results.json", results)
    write("expected.json", [score(*files, limit, kind) for limit in limits])


if __name__ == "__main__":
    write_case(FIXTURES, "box", (16, 4, 36), [100, 11])
    write_case(FIXTURES / "masks", "mask", (8, 4, 20), [100])
