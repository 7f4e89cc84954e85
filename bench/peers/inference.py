"""Detection in PyTorch. The row's reference also writes the weights, the image and the ONNX model of the others."""

from pathlib import Path

import families
import numpy as np
import torch
from PIL import Image
from photos import photo
from side import FOLDER, JOB, save, wall_time
from tuning import autocast, tune, tune_detector

# How many scores pass the threshold before NMS, which seeded weights would otherwise leave to chance.
CANDIDATES = 2000


def shift_to_pass(margins):
    """The shift of `margins` that leaves CANDIDATES of them above 0."""
    best = margins.flatten().topk(CANDIDATES + 1).values
    return -(best[-1] + best[-2]) / 2


def calibrate(model, image, threshold):
    """Shifts the class biases of one of torchvision's models."""
    if hasattr(model, "roi_heads"):
        layers, slots = [model.roi_heads.box_predictor.cls_score], model.roi_heads.box_predictor.cls_score.out_features
        owner = layers[0]
    else:
        owner = model.head.classification_head
        slots = getattr(owner, "num_columns", None)
        lasts = owner.module_list if slots else [owner.cls_logits]
        layers = [last[-1] if isinstance(last, torch.nn.Sequential) else last for last in lasts]
    seen = []
    with owner.register_forward_hook(lambda _, given, logits: seen.append(logits)):
        model([image])
    if not slots:
        layers[0].bias += torch.tensor(threshold).logit() + shift_to_pass(seen[0])
        return
    # Under a softmax: sharper logits, and for each score the shift of the background's that brings it to the threshold.
    logits = seen[0].reshape(-1, slots).double()
    sharpness = 4 / logits[:, 1:].std()
    odds = (sharpness * (logits[:, 1:] - logits[:, :1])).exp()
    room = odds / threshold - odds.sum(1, keepdim=True)
    for layer in layers:
        layer.weight *= sharpness
        layer.bias *= sharpness
        layer.bias[::slots] -= shift_to_pass(room[room > 0].log())


class RawOutputs(torch.nn.Module):
    """A one-stage model of torchvision's, without its anchors, decoding and NMS."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, image):
        return tuple(self.model.head(list(self.model.backbone(image).values())).values())


class Detections(torch.nn.Module):
    """A two-stage model of torchvision's with its proposals and NMS, but without the loop that pastes masks, which OpenVINO cannot read."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, image):
        model = self.model
        images, _ = model.transform([image[0]])
        maps = model.backbone(images.tensors)
        [found], _ = model.roi_heads(maps, model.rpn(images, maps)[0], images.image_sizes)
        return (found["scores"], *(value for name, value in found.items() if name != "scores"))


def export(network, image):
    """The ONNX model, its input, and the first output that the runtimes must give."""
    save("onnx", {"input": image, "output": network.eval()(image)[0]})
    torch.onnx.export(network, (image,), FOLDER / "model.onnx", opset_version=17, dynamo=False)


def shared_photo(size, index=0):
    pixels = photo(index, size, size)
    if JOB["isReference"]:
        Image.fromarray(pixels).save(FOLDER / "0.png", compress_level=1)
        Image.fromarray(pixels).save(FOLDER / "0.jpg", quality=90)
    return pixels


def calibrated_model(name, size, classes, detect):
    torch.set_grad_enabled(False)
    model, family, _ = families.seeded_model(name, classes, size, {}, 0)
    if "resnet50" in name:
        # Only these rows hold the hub's client in memory.
        import imagenet

        imagenet.load_backbone(model, "resnet50")
    families.set_limits(model.eval(), **detect)
    pixels = shared_photo(size)
    calibrate(model, families.to_input(pixels), detect["threshold"])
    if JOB["isReference"]:
        save("weights", model.state_dict())
    return model, family, pixels


def detect(model, size, classes, detect):
    model, family, pixels = calibrated_model(model, size, classes, detect)
    image = families.to_input(pixels)
    # The runtimes have no side for keypoints, whose export is a loop over the detections.
    is_exported = JOB["isReference"] and not family.has_keypoints
    if is_exported and hasattr(model, "rpn"):
        export(Detections(model), image[None])
    elif is_exported:
        export(RawOutputs(model), model.transform.normalize(image)[None])
    tune_detector(model)

    def run():
        with autocast():
            return model([families.to_input(pixels)])[0]

    found = run()
    areas = {"maskAreas": (found["masks"] > 0.5).sum([1, 2, 3])} if "masks" in found else {}
    points = {"keypoints": found["keypoints"][..., :2].float().contiguous()} if "keypoints" in found else {}
    return {"detections": families.to_rows(found, family), **areas, **points}, wall_time(run)


def detect_darknet(cfg, size, detect, weights=None):
    # It brings OpenCV, which the other rows should neither need nor hold in memory.
    from darknet import Darknet

    torch.set_grad_enabled(False)
    data = Path(JOB["data"])
    model, pixels = Darknet(data / cfg, weights and data / weights).eval(), shared_photo(size)
    image = families.to_input(pixels)[None]
    if not weights:
        # Each box keeps about one class, as a trained model's does, and then CANDIDATES boxes pass.
        slots = 5 + int(model.heads[0]["classes"])
        for layer, raw in zip(model.output_layers(), model(image)):
            gains = torch.tensor([0.5] * 4 + [2] * (slots - 4)).repeat(len(layer.bias) // slots) / raw[0].std([1, 2])
            layer.weight *= gains.view(-1, 1, 1, 1)
            layer.bias.copy_((layer.bias - raw[0].mean([1, 2])) * gains).view(-1, slots)[:, 5:] -= 4
        objectness = torch.cat([raw[0, 4::slots].flatten() for raw in model(image)])
        for layer in model.output_layers():
            layer.bias[4::slots] += np.log(detect["threshold"] * 2) + shift_to_pass(objectness)
    if JOB["isReference"]:
        model.write(FOLDER / "model.weights")
        export(model, image)
    tune(model.to(memory_format=torch.channels_last))

    def run():
        with autocast():
            raw = model(families.to_input(pixels)[None])
        return model.detections(raw, size, **detect)

    return {"detections": run()}, wall_time(run)
