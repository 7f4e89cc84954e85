"""Trains one of torchvision's detectors by the clock for fine-tune.mjs, and saves its detections on the validation split."""

import json
import math
import sys
from functools import cache
from pathlib import Path
from time import perf_counter

import imagenet
import torch
from torch.nn.functional import interpolate
from torchvision.io import decode_image

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/parity"))
import families

JOB = json.loads(sys.argv[1])
BATCH, RATE, WARM_UP = 2, 2e-4, 0.1
HAS_BFLOAT16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()


def build(classes):
    # Half the usual proposals and a quarter of the regions make the step much shorter.
    config = {"trainingProposals": 1000, "sampledRegions": 128}
    family, backbone = families.find_family(JOB["model"])
    model = family.build(backbone, classes, JOB["size"], config)
    imagenet.load_backbone(model, backbone)
    model.backbone.register_forward_pre_hook(lambda _, given: given[0].contiguous(memory_format=torch.channels_last))
    return model.to(memory_format=torch.channels_last), family


def read(sample):
    return decode_image(sample["file"], "RGB", apply_exif_orientation=True) / 255


def shrink(sample, family):
    """An image at the model's size, and its target."""
    image, target = read(sample), families.to_target(sample["objects"], family)
    scale = JOB["size"] / max(image.shape[1:])
    small = interpolate(image[None], scale_factor=scale, mode="bilinear", antialias=True)[0]
    return small, target | {"boxes": target["boxes"] * scale}


def batches_of(samples, family):
    """Images and targets, shuffled, and half of them mirrored. Tall and wide images share no batch, which spares padding."""
    waiting, example = {}, cache(lambda at: shrink(samples[at], family))
    while True:
        for at in torch.randperm(len(samples)).tolist():
            image, target = example(at)
            if torch.rand([]) < 0.5:
                x1, y1, x2, y2 = target["boxes"].T
                mirrored = torch.column_stack([image.shape[2] - x2, y1, image.shape[2] - x1, y2])
                image, target = image.flip(2), target | {"boxes": mirrored}
            is_tall = image.shape[1] > image.shape[2]
            waiting.setdefault(is_tall, []).append((image, target))
            if len(waiting[is_tall]) == BATCH:
                yield map(list, zip(*waiting.pop(is_tall)))


def train(model, batches):
    trained = [weight for weight in model.train().parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(trained, RATE, weight_decay=0.05, fused=True)
    start, steps = perf_counter(), 0
    while (done := (perf_counter() - start) / JOB["seconds"]) < 1:
        cooled = (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
        optimiser.param_groups[0]["lr"] = RATE * (done / WARM_UP if done < WARM_UP else cooled)
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            loss = sum(model(*next(batches)).values())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 35)
        optimiser.step()
        steps += 1
    Path(JOB["results"] + ".images").write_text(str(steps * BATCH))


@torch.no_grad()
def detect(model, family, sample):
    return families.to_rows(model([read(sample)])[0], family)[:, [0, 1, 2, 3, 5, 4]].tolist()


torch.set_num_threads(JOB["threads"])
torch.manual_seed(0)
labels = json.loads(Path(JOB["labels"]).read_text())
model, family = build(labels["classes"])
train(model, batches_of(labels["train"], family))
families.set_limits(model.eval(), threshold=0.001, nms=0.5, maxDetections=100)
Path(JOB["results"]).write_text(json.dumps([detect(model, family, sample) for sample in labels["val"]]))
