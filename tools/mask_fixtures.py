"""Rasterises polygons and encodes masks with pycocotools.

    python tools/mask_fixtures.py
        rewrites the fixture of packages/core/src/masks
    python tools/mask_fixtures.py --random COUNT | LABELS.json...
        prints one case a line, for tools/check-masks.mjs
"""

import argparse
import json
import random
from pathlib import Path

from pycocotools import mask as masks

FIXTURE = Path(__file__).parent.parent / "packages/core/src/masks/fixtures/pycocotools.json"


def describe(segmentation, height, width):
    if isinstance(segmentation, list):
        rle = masks.merge(masks.frPyObjects(segmentation, height, width))
    elif isinstance(segmentation["counts"], list):
        rle = masks.frPyObjects(segmentation, height, width)
    else:
        rle = masks.encode(masks.decode(segmentation))
    return {
        "segmentation": segmentation,
        "rle": {"size": [height, width], "counts": rle["counts"].decode()},
        "area": int(masks.area(rle)),
        "bbox": [int(value) for value in masks.toBbox(rle)],
    }


def random_cases(count):
    """Polygons cross themselves, repeat corners, leave the image, and have corners on the borders of rounding."""
    rng = random.Random(0)
    for _ in range(count):
        height, width = rng.choice([1, 7, 40, 3000]), rng.choice([1, 9, 30])
        decimals, overhang = rng.choice([0, 1, 1, 2]), rng.choice([0, 0.2, 3])
        parts = []
        for _ in range(rng.choice([1, 1, 3])):
            corners = [
                [round(side * rng.uniform(-overhang, 1 + overhang), decimals) for side in (width, height)]
                for _ in range(rng.randint(3, 7))
            ]
            parts.append([value for corner in corners for value in corner * rng.choice([1, 1, 1, 2])])
        yield describe(parts, height, width)


def labelled_cases(file):
    labels = json.loads(file.read_text())
    sizes = {image["id"]: (image["height"], image["width"]) for image in labels["images"]}
    return [describe(one["segmentation"], *sizes[one["image_id"]]) for one in labels["annotations"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path, nargs="*")
    parser.add_argument("--random", type=int, default=0)
    options = parser.parse_args()
    cases = [*random_cases(options.random), *(case for file in options.labels for case in labelled_cases(file))]
    for case in cases:
        print(json.dumps(case))
    if not cases:
        FIXTURE.write_text(json.dumps(list(random_cases(80)), separators=(",", ":")) + "\n")
