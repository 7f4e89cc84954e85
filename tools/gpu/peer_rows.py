"""The work of each row in PyTorch, on seeded weights and images."""

import json
from copy import deepcopy

import families
import numpy as np
import seeded
import torch
from inference import CANDIDATES, calibrate
from operations import random_boxes
from peer_tuning import tune_detector
from PIL import Image
from safetensors.torch import save_file
from side import JOB

DEVICE = JOB["device"]
CHECKED_STEPS = 2
OBJECTS = 7


class Row:
    """`reference()` gives the untuned model's outputs, and `tuned(variant)` a variant's with the function to time."""

    def __init__(self, model, batch, width, height):
        self.model = model.to(DEVICE)
        pixels = torch.from_numpy(np.stack([seeded.image(at, width, height) for at in range(batch)]))
        self.pixels = pixels.pin_memory() if DEVICE == "cuda" else pixels

    def upload(self):
        """As bytes, like det."""
        return self.pixels.to(DEVICE, non_blocking=True).permute(0, 3, 1, 2)

    def write_weights(self, folder):
        save_file(self.model.state_dict(), folder / "model.safetensors")

    def write(self, folder):
        self.write_weights(folder)
        for at, pixels in enumerate(self.pixels):
            Image.fromarray(pixels.numpy()).save(folder / f"{at}.png", compress_level=1)


class Detection(Row):
    def __init__(self, model, size, classes, detect):
        network, self.family, _ = families.seeded_model(model, classes, size, {}, 0)
        super().__init__(network.eval().requires_grad_(False), 1, size, size)
        self.limits = detect
        families.set_limits(network, **detect)
        calibrate(network, self.upload()[0] / 255, detect["threshold"])

    def find(self, model, images):
        return families.to_rows(model(images)[0], self.family).cpu()

    def reference(self):
        unsuppressed, images = deepcopy(self.model), list(self.upload() / 255)
        families.set_limits(unsuppressed, self.limits["threshold"] / 2, nms=1, maxDetections=5 * CANDIDATES)
        return {
            "detections": self.find(self.model, images).tolist(),
            "candidates": self.find(unsuppressed, images).tolist(),
        }

    def tuned(self, variant):
        model = tune_detector(self.model, self.upload(), variant)

        def run():
            return self.find(model, self.upload())

        return {"detections": run().tolist()}, run


class Training(Row):
    def __init__(self, model, size, width, height, batch, classes, rate, config):
        network, self.family, _ = families.seeded_model(model, classes, size, config, 0)
        super().__init__(network.train(), batch, width, height)
        self.rate = rate
        torch.manual_seed(0)
        boxes = [random_boxes(OBJECTS, width, height, size / 20, size / 2) for _ in range(batch)]
        self.objects = [torch.column_stack([own, torch.randint(classes, [OBJECTS])]).tolist() for own in boxes]
        targets = [families.to_target(rows, self.family) for rows in self.objects]
        self.targets = [{key: value.to(DEVICE) for key, value in target.items()} for target in targets]

    def write(self, folder):
        super().write(folder)
        (folder / "objects.json").write_text(json.dumps(self.objects))

    def train(self, model, images, scales_loss=False):
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        optimiser = torch.optim.SGD(trained, self.rate, momentum=0.9, weight_decay=1e-4, fused=True)
        # The default scale would overflow, and so skip the checked steps.
        scaler = torch.amp.GradScaler(DEVICE, init_scale=256, enabled=scales_loss)

        def run():
            optimiser.zero_grad()
            loss = sum(model(images(), self.targets).values())
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(trained, 35)
            scaler.step(optimiser)
            scaler.update()
            return loss.item()

        # The checked steps draw det's samples, and the timed ones torchvision's own.
        samplers = {part: part.fg_bg_sampler for part in model.modules() if hasattr(part, "fg_bg_sampler")}
        self.family.share_samples(model, self.targets, range(len(self.targets)))
        losses = [run() for _ in range(CHECKED_STEPS)]
        for part, sampler in samplers.items():
            part.fg_bg_sampler = sampler
        return {"losses": losses}, run

    def reference(self):
        return self.train(deepcopy(self.model), lambda: list(self.upload() / 255))[0]

    def tuned(self, variant):
        model = tune_detector(self.model, self.upload(), variant)
        return self.train(model, self.upload, scales_loss=variant["dtype"] == "float16")


def create_row(work, options):
    if options["model"] == "detr-resnet50":
        # The other rows do without the transformers library.
        from peer_detr import DetrDetection

        return DetrDetection(**options)
    return {"detect": Detection, "train": Training}[work](**options)
