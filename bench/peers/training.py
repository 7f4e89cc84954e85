"""Training steps in PyTorch, each from files that it has not read before."""

import json
from itertools import count

import families
import torch
from operations import random_boxes
from PIL import Image
from photos import photo
from side import FOLDER, JOB, save, wall_time
from torchvision.io import decode_image
from tuning import autocast, tune_detector

CHECKED_STEPS = 2


def train(model, size, width, height, batch, classes, rate, config):
    model, family, _ = families.seeded_model(model, classes, size, config, 0)
    images = batch * (CHECKED_STEPS + JOB["repeats"])
    if JOB["isReference"]:
        save("weights", model.state_dict())
        for at in range(images):
            Image.fromarray(photo(at, width, height)).save(FOLDER / f"{at}.jpg", quality=90)
        objects = [
            torch.column_stack([random_boxes(7, width, height, 32, 320), torch.randint(classes, [7])]).tolist()
            for _ in range(images)
        ]
        (FOLDER / "objects.json").write_text(json.dumps(objects))
    targets = [families.to_target(rows, family) for rows in json.loads((FOLDER / "objects.json").read_text())]
    tune_detector(model.train())
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.SGD(trained, rate, momentum=0.9, weight_decay=1e-4, fused=True)
    firsts = count(0, batch)

    def run(prepare=lambda first: None):
        first = next(firsts)
        prepare(first)
        pixels = [decode_image(FOLDER / f"{at}.jpg") / 255 for at in range(first, first + batch)]
        optimiser.zero_grad()
        with autocast():
            loss = sum(model(pixels, targets[first : first + batch]).values())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 35)
        optimiser.step()
        return loss.item()

    # The checked steps draw det's samples, and the timed ones torchvision's own.
    def share_samples(first):
        family.share_samples(model, targets[first : first + batch], range(first, first + batch))

    samplers = {part: part.fg_bg_sampler for part in model.modules() if hasattr(part, "fg_bg_sampler")}
    losses = [run(share_samples) for _ in range(CHECKED_STEPS)]
    for part, sampler in samplers.items():
        part.fg_bg_sampler = sampler
    return {"losses": losses}, wall_time(run)
