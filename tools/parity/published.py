"""Checks det against torchvision's eleven COCO detectors, with seeded weights and batch-norm statistics.

python tools/parity/published.py PHOTO      after a build

torchvision builds and saves each one. `det detect` must load the file and give the same detections, matched as sets,
and det's network must have the published number of parameters.
"""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import kinks
import numpy as np
import torch
from families import FAMILIES, seed_weights, to_input, to_rows
from PIL import Image
from pycocotools import mask as coco_masks
from torchvision.models import get_model, get_model_weights

ROOT = Path(__file__).resolve().parents[2]
THRESHOLD, LIMIT, MAX_SEEDS = 0.01, 100, 10
TOLERANCES = {"box": 0.02, "score": 1e-4, "mask": 0.002}

# det's name, torchvision's, the entry of FAMILIES that seeds it, and whether the published backbone's norms are frozen,
# which leaves them out of the published count. Those with frozen norms are saved in the legacy format, by their old names.
MODELS = [
    ("faster-rcnn-resnet50-fpn", "fasterrcnn_resnet50_fpn", "faster-rcnn-*-fpn", True),
    ("faster-rcnn-resnet50-fpn-v2", "fasterrcnn_resnet50_fpn_v2", "mask-rcnn-*-fpn-v2", False),
    ("faster-rcnn-mobilenet-v3-fpn", "fasterrcnn_mobilenet_v3_large_fpn", "faster-rcnn-*-320-fpn", True),
    ("faster-rcnn-mobilenet-v3-320-fpn", "fasterrcnn_mobilenet_v3_large_320_fpn", "faster-rcnn-*-320-fpn", True),
    ("mask-rcnn-resnet50-fpn", "maskrcnn_resnet50_fpn", "mask-rcnn-*-fpn", True),
    ("mask-rcnn-resnet50-fpn-v2", "maskrcnn_resnet50_fpn_v2", "mask-rcnn-*-fpn-v2", False),
    ("retinanet-resnet50-fpn", "retinanet_resnet50_fpn", "retinanet-*-fpn", True),
    ("retinanet-resnet50-fpn-v2", "retinanet_resnet50_fpn_v2", "retinanet-*-fpn-v2", False),
    ("fcos-resnet50-fpn", "fcos_resnet50_fpn", "fcos-*-fpn", True),
    ("ssd300-vgg16", "ssd300_vgg16", "ssd300-*", False),
    ("ssdlite320-mobilenet-v3", "ssdlite320_mobilenet_v3_large", "ssdlite320-*", False),
]

DESCRIBE = """
import { listModels, loadDetector } from './packages/models/dist/index.js';
const [name, weights] = process.argv.slice(1);
const { network } = await loadDetector(name, { weights });
const sizes = Object.fromEntries([...network.variables()].map(([name, { size }]) => [name, size]));
console.log(JSON.stringify({ sizes, entry: listModels().find((model) => model.name === name).weights }));
"""


def node(*words):
    return json.loads(subprocess.run(["node", *map(str, words)], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout)


def old_name(name):
    """What torchvision 0.11 called a tensor."""
    name = re.sub(r"(fpn\.\w+_blocks\.\d)\.0", r"\1", name).replace("rpn.head.conv.0.0", "rpn.head.conv")
    name = re.sub(r"mask_head\.(\d)\.0", lambda found: f"mask_head.mask_fcn{int(found[1]) + 1}", name)
    return re.sub(r"_head\.conv\.(\d)\.0", lambda found: f"_head.conv.{2 * int(found[1])}", name)


def save(model, path, as_old):
    state = model.state_dict()
    if as_old:
        state = {old_name(name): value for name, value in state.items() if "num_batches" not in name}
    torch.save(state, path, _use_new_zipfile_serialization=not as_old)


def reference(model, family, image):
    """Seeds the model so that no IoU lies at the limit of NMS. Gives its detections as rows, and any masks."""
    owner = getattr(model, "roi_heads", model)
    owner.score_thresh, owner.detections_per_img = THRESHOLD, LIMIT

    def run():
        result = model([image])[0]
        return [to_rows(result, family), result.get("masks", torch.zeros(len(result["boxes"]), 1, 0)) > 0.5]

    for seed in range(MAX_SEEDS):
        seed_weights(model, family, seed)
        try:
            with torch.no_grad():
                rows, masks = (tensor.numpy() for tensor in kinks.without_ties(run))
        except kinks.Tie:
            continue
        # det drops the boxes that clipping has left empty.
        has_area = (rows[:, 2:4] > rows[:, :2]).all(1)
        return rows[has_area], masks[has_area, 0]
    raise SystemExit(f"Each of {MAX_SEEDS} seeds has a tie.")


def worst_errors(found, rows, masks):
    """Pairs each of torchvision's detections with det's nearest of its class. A mask's error is a share of its box."""
    worst, unused = dict.fromkeys(TOLERANCES, 0.0), list(found)
    for row, mask in zip(rows, masks):
        gaps = [np.abs(list(one["box"].values()) - row[:4]).max() if one["classId"] == row[5] else np.inf for one in unused]
        nearest = unused.pop(np.argmin(gaps))
        errors = {"box": min(gaps), "score": abs(nearest["score"] - row[4])}
        if mask.size:
            errors["mask"] = (coco_masks.decode(nearest["mask"]) != mask).sum() / max(np.prod(row[2:4] - row[:2]), 1000)
        worst |= {kind: max(worst[kind], error) for kind, error in errors.items()}
    return worst


def check(name, factory, family, is_frozen, options, path):
    """Prints a row of the table, and says whether all is well."""
    size = None if "320" in name or "300" in name else options.size
    sides = {"min_size": size, "max_size": size} if size else {}
    model = get_model(factory, weights=None, weights_backbone=None, num_classes=options.labels, **sides).eval()
    rows, masks = reference(model, family, to_input(np.array(Image.open(options.photo).convert("RGB"))))
    save(model, path, is_frozen)
    flags = ["--threshold", THRESHOLD, "--max-detections", LIMIT, "--precision", "f32", *(["--size", size] if size else [])]
    found = node("apps/cli/bin/det.js", "detect", options.photo, "--json", "--model", name, "--weights", path, *flags)
    found = found["detections"]

    described = node("--input-type=module", "--eval", DESCRIBE, name, path)
    uncounted = r"\.(mean|variance)$" + (r"|^backbone\..*\.norm\." if is_frozen else "")
    count = sum(size for name, size in described["sizes"].items() if not re.search(uncounted, name))
    published, entry = get_model_weights(factory).COCO_V1, described["entry"]
    figures = published.meta["_metrics"]["COCO-val2017"]
    problems = {
        "parameters": options.labels == 91 and count != published.meta["num_params"],
        "address": entry["files"][0]["url"] != published.url,
        "file size": abs(entry["files"][0]["bytes"] / 2**20 - published.meta["_file_size"]) > 1e-3,
        "published AP": [round(100 * ap, 1) for ap in entry["published"].values()] != list(figures.values()),
        "number of detections": len(found) != len(rows),
        # Few detections, saturated scores or a single class would hide faults.
        "weak case": len(rows) < 20 or rows[19, 4] > 0.99 or len(set(rows[:, 5])) < 2,
    }
    worst = worst_errors(found, rows[: len(found)], masks)
    problems |= {kind: not error <= TOLERANCES[kind] for kind, error in worst.items()}
    verdict = ", ".join(kind for kind, is_wrong in problems.items() if is_wrong)
    errors = " | ".join(f"{error:.1e}" if kind != "mask" or masks.size else "" for kind, error in worst.items())
    print(f"| {name} | {count:,} | {len(found)} | {errors} | {'FAILS: ' + verdict if verdict else 'ok'} |", flush=True)
    return not verdict


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photo", type=lambda text: Path(text).resolve())
    parser.add_argument("--size", type=int, default=320, help="for the models that take 800 pixels; 0 keeps that")
    parser.add_argument("--labels", type=int, default=91, help="torchvision's num_classes, as after fine-tuning")
    parser.add_argument("--only", default="", help="a regular expression for the models' names")
    options = parser.parse_args()
    print("| model | parameters | detections | boxes, px | scores | masks | |")
    with tempfile.TemporaryDirectory() as folder:
        results = [
            check(name, factory, FAMILIES[family], is_frozen, options, Path(folder) / "weights.pth")
            for name, factory, family, is_frozen in MODELS
            if re.search(options.only, name)
        ]
    raise SystemExit(not (results and all(results)))
