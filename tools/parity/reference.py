"""Records what torchvision computes, for packages/models/src/detectors/parity.test.ts.

python tools/parity/reference.py           rewrites the committed fixtures, which hold sketches of the gradients
python tools/parity/reference.py --live    compares whole gradients, on larger cases, and prints the worst errors
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import keypoints
import kinks
import masks
import seeded
import ssd
import torch
import torchvision
from families import seeded_model, set_limits, to_input, to_rows, to_target
from safetensors.numpy import save_file
from silence import silence_units

ROOT = Path(__file__).resolve().parents[2]
DETECTORS = ROOT / "packages/models/src/detectors"
SKETCH_LENGTH = 32
MAX_SEEDS = 10

# One image is enlarged and the other shrunk, and both are padded. Their scales are exact in float32, which keeps
# the two sides' rounding errors under the margin of kinks.py. Objects are x1, y1, x2, y2 and class.
IMAGES = [
    {"width": 140, "height": 91, "objects": [[8, 10, 61, 52, 0], [40.5, 21, 125, 84, 3], [99, 5, 111, 19, 1]]},
    {"width": 315, "height": 420, "objects": [[12, 30, 310, 401, 2], [150, 61, 262, 170, 4]]},
]
DEFAULTS = {
    "classes": 5,
    "size": 160,
    "images": IMAGES,
    "detect": {"threshold": 0.05, "nms": 0.5, "maxDetections": 200},
    # det's options for the training step, or None for detection alone.
    "training": {},
}
# For a model whose best 200 boxes are all of one class.
LONG_LIST = DEFAULTS["detect"] | {"maxDetections": 400}
FEW_REGIONS = {"trainingProposals": 200, "sampledRegions": 64}
FIVE_POINTS = {"keypoints": {"names": list("abcde"), "skeleton": []}}
LIVE_NORM = {"frozenNorm": False, "frozenStages": 0}
# These sizes are rounded when they are resized.
DETECTION_ONLY = {"training": None, "images": [{"width": 131, "height": 90}, {"width": 333, "height": 421}]}
# Resized, some usual objects have their centres exactly at the limit of centre sampling. Two of these also nest.
FCOS_OBJECTS = [
    [[8.3, 10, 61, 52.6, 0], [40.5, 22, 125.1, 83.4, 3], [99, 5.2, 111.6, 19, 1], [65.4, 37, 96.9, 71.3, 2]],
    [[12, 30, 310, 401, 2], [150, 62, 262, 172, 4]],
]
FCOS_IMAGES = [image | {"objects": objects} for image, objects in zip(IMAGES, FCOS_OBJECTS)]
FCOS = {"model": "fcos-resnet18-fpn", "images": FCOS_IMAGES}
SSD300 = {"model": "ssd300-vgg16", "size": 300, "images": [ssd.WITH_SMALL_OBJECT]}
# Its last level is one pixel, and a batch norm over only two values would magnify rounding error.
SSDLITE = {"model": "ssdlite320-mobilenet-v3", "size": 320, "images": ssd.IMAGES}

FIXTURES = {
    "faster-rcnn-resnet18": {"model": "faster-rcnn-resnet18-fpn", "training": FEW_REGIONS},
    "faster-rcnn-resnet50": {"model": "faster-rcnn-resnet50-fpn", **DETECTION_ONLY, "detect": LONG_LIST},
    "mask-rcnn-resnet18": {
        "model": "mask-rcnn-resnet18-fpn",
        "training": FEW_REGIONS | {"maskChannels": 16, "maskRegions": 16},
        "detect": DEFAULTS["detect"] | {"maxDetections": 210},
    },
    "mask-rcnn-resnet18-v2": {
        "model": "mask-rcnn-resnet18-fpn-v2",
        "training": FEW_REGIONS | {"channels": 16, "maskRegions": 16, "frozenHeadNorm": False},
    },
    "keypoint-rcnn-resnet18": {
        "model": "keypoint-rcnn-resnet18-fpn",
        "training": FEW_REGIONS | FIVE_POINTS | {"keypointChannels": 16, "keypointDepth": 3, "keypointRegions": 16},
        "detect": DEFAULTS["detect"] | {"maxDetections": 210},
    },
    "faster-rcnn-mobilenet-320": {"model": "faster-rcnn-mobilenet-v3-320-fpn", **DETECTION_ONLY},
    "retinanet-resnet18-v2": {"model": "retinanet-resnet18-fpn-v2", "training": {"channels": 64}},
    "retinanet-resnet18": {"model": "retinanet-resnet18-fpn"},
    "retinanet-resnet18-live-norm": {"model": "retinanet-resnet18-fpn", "training": LIVE_NORM},
    "retinanet-resnet50": {"model": "retinanet-resnet50-fpn", **DETECTION_ONLY},
    "fcos-resnet18": FCOS,
    "ssd300-vgg16": {**SSD300, "training": {"frozenStages": 4}},
    "ssdlite320-whole-tail": {**SSDLITE, "training": {"reducedTail": False}},
    "ssdlite320-reduced-tail": {**SSDLITE, **DETECTION_ONLY},
}
LARGER = {"size": 320, "detect": DEFAULTS["detect"] | {"maxDetections": 1000}}
LIVE = {
    f"{family}-{backbone}": {"model": f"{family}-{backbone}-fpn", **LARGER}
    for family in ("faster-rcnn", "retinanet")
    for backbone in ("resnet18", "resnet50")
} | {
    "fcos-resnet18": {**FCOS, **LARGER},
    "ssd300-vgg16": {**SSD300, "training": {"frozenStages": 0}, "silence": True},
    "ssdlite320-whole-tail": {**SSDLITE, "training": {"reducedTail": False}},
}
# Among 2,000 proposals some scores tie, and their order decides the sample. So det trains on torchvision's here,
# and on its own in the fixture.
LIVE["faster-rcnn-resnet18"] |= {"shareProposals": True}
LIVE["faster-rcnn-resnet50"] |= {"shareProposals": True, "size": 160, "detect": LONG_LIST}
LIVE["mask-rcnn-resnet18"] = {"model": "mask-rcnn-resnet18-fpn", "training": FEW_REGIONS | {"maskRegions": 16}}
LIVE["keypoint-rcnn-resnet18"] = {"model": "keypoint-rcnn-resnet18-fpn", "training": FEW_REGIONS | FIVE_POINTS | {"keypointChannels": 64, "keypointRegions": 16}}


def record_training(model, family, case, images, shift):
    """The shifted biases, the losses, and each gradient and running statistic. It leaves the statistics as they were."""
    targets = [to_target(image["objects"], family) for image in case["images"]]
    if family.has_masks:
        targets = [target | {"masks": masks.draw(image)} for target, image in zip(targets, case["images"])]
    if family.has_keypoints:
        targets = [target | {"keypoints": keypoints.place(image)} for target, image in zip(targets, case["images"])]
    family.share_samples(model.train(), targets, seeds=range(len(images)))
    statistics = {name: value.clone() for name, value in model.named_buffers() if "running_" in name}
    shifts = kinks.shift_biases(model, lambda: model(images, targets)) if shift else {}
    if not case.get("shareProposals"):
        with torch.no_grad():
            kinks.without_ties(lambda: list(model(images, targets).values()))
    model.load_state_dict(statistics, strict=False)
    losses = model(images, targets)
    sum(losses.values()).backward()
    found = {name: value.grad for name, value in model.named_parameters() if value.requires_grad}
    for name, old in statistics.items():
        if not old.equal(new := model.get_buffer(name)):
            found[name] = new.clone()
    model.load_state_dict(statistics, strict=False)
    return shifts, {family.losses[name]: value.item() for name, value in losses.items()}, found


def record(case, path, whole, shift):
    model, family, weights = seeded_model(
        case["model"], case["classes"], case["size"], case["training"] or {}, case["seed"]
    )
    images = [to_input(seeded.image(at, image["width"], image["height"])) for at, image in enumerate(case["images"])]
    shifts, losses, found, proposals = {}, {}, {}, {}
    if case.get("shareProposals"):
        model.rpn.register_forward_hook(lambda _, given, out: proposals.update(enumerate(out[0])))
    hooks, silenced = silence_units(model, model.backbone) if shift and case.get("silence") else ([], {})
    if case["training"] is not None:
        shifts, losses, found = record_training(model, family, case, images, shift)
    for hook in hooks:
        hook.remove()
    norms = {name: value.double().norm().item() for name, value in found.items()}
    tensors = {name: value.contiguous().numpy() for name, value in found.items()}
    if not whole:
        tensors = {name: seeded.sketch(values, SKETCH_LENGTH) for name, values in tensors.items()}
    tensors |= {f"proposals.{at}": boxes.numpy() for at, boxes in proposals.items()}

    def rows_of(result):
        rows = to_rows(result, family)
        if family.has_keypoints:
            return torch.hstack([rows, result["keypoints"][..., :2].flatten(1)])
        return torch.hstack([rows, masks.sketches(result["masks"])]) if family.has_masks else rows

    set_limits(model.eval(), **case["detect"])
    for mode, batches in ("batch", [images]), ("alone", [[image] for image in images]):
        with torch.no_grad(), masks.reported(pasted=mode == "alone"):
            rows = kinks.without_ties(lambda: [rows_of(one) for batch in batches for one in model(batch)])
        tensors |= {f"{mode}.{at}": detections.numpy() for at, detections in enumerate(rows)}

    description = {**case, "weights": weights, "losses": losses, "norms": norms, "whole": whole}
    description["shifts"] = {"amount": kinks.SHIFT, "channels": shifts}
    if silenced:
        description["silenced"] = silenced
    metadata = {"case": json.dumps(description, separators=(",", ":")), "torchvision": torchvision.__version__}
    save_file(tensors, path, metadata)


def record_all(cases, folder, options):
    for name, case in cases.items():
        if options.only not in name:
            continue
        for seed in range(options.seed, options.seed + MAX_SEEDS):
            try:
                path = folder / f"{name}.safetensors"
                record(DEFAULTS | case | {"seed": seed}, path, options.live, not options.unshifted)
                break
            except kinks.Tie as tie:
                print(f"{name}: passing over seed {seed}, where {tie}.")
        else:
            raise SystemExit(f"{name} has a tie at each of {MAX_SEEDS} seeds. Make the case smaller.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    parser.add_argument("--seed", type=int, default=0, help="decides the weights")
    parser.add_argument("--unshifted", action="store_true", help="leaves near ties in: see kinks.py and silence.py")
    options = parser.parse_args()
    if not options.live:
        record_all(FIXTURES, DETECTORS / "fixtures", options)
    else:
        with tempfile.TemporaryDirectory() as folder:
            record_all(LIVE, Path(folder), options)
            command = ["npx", "vitest", "run", DETECTORS / "parity.test.ts"]
            raise SystemExit(subprocess.call(command, cwd=ROOT, env=os.environ | {"DET_PARITY_CASES": folder}))
