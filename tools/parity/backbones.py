"""Records timm's and torchvision's feature maps, for packages/models/src/parts/backbones/timm.test.ts.

python tools/parity/backbones.py    rewrites the committed fixture
"""

import json
from pathlib import Path

import numpy as np
import seeded
import timm
import torch
import torchvision
from paper_backbones import EffNet, ShuffleNetV1

FIXTURE = Path(__file__).resolve().parents[2] / "packages/models/src/parts/backbones/fixtures/timm.json"
HEIGHT, WIDTH = 64, 96
SKETCH_LENGTH = 8


def aligned_inception_resnet():
    """Every window padded, as TensorFlow's `align_feature_maps` has it for detection."""
    model = timm.create_model("inception_resnet_v2")
    for module in model.modules():
        if isinstance(module, (torch.nn.Conv2d, torch.nn.MaxPool2d)) and module.kernel_size in (3, (3, 3)):
            module.padding = (1, 1)
    return model


def googlenet():
    return torchvision.models.googlenet(aux_logits=False, init_weights=False)


RESNET_STAGES = ["layer1", "layer2", "layer3", "layer4"]
# det's name -> timm's or a factory, the modules whose outputs are det's maps, and the classifier's own layers.
BACKBONES = {
    "vgg16": ("vgg16", ["features.15", "features.22", "features.29", "features.30"], ("pre_logits", "head")),
    "resnext50": ("resnext50_32x4d", RESNET_STAGES, ("fc",)),
    "resnext101": ("resnext101_32x8d", RESNET_STAGES, ("fc",)),
    "mobilenet-v1": ("mobilenetv1_100", ["blocks.1", "blocks.2", "blocks.3", "blocks.4"], ("classifier",)),
    "mobilenet-v2": ("mobilenetv2_100", ["blocks.2.0.bn1", "blocks.3.0.bn1", "blocks.5.0.bn1", "bn2"], ("classifier",)),
    "mobilenet-v3": (
        "mobilenetv3_large_100",
        ["blocks.2.0.bn1", "blocks.3.0.bn1", "blocks.5.0.bn1", "blocks.6"],
        ("conv_head", "classifier"),
    ),
    "googlenet": (googlenet, ["conv3", "inception3b", "inception4e", "inception5b"], ("fc",)),
    "inception-resnet-v2": (aligned_inception_resnet, ["conv2d_4a", "repeat", "repeat_1", "conv2d_7b"], ("classif",)),
    "shufflenet-v1": (ShuffleNetV1, ["pool", "stage2", "stage3", "stage4"], ()),
    "shufflenet-v2": (torchvision.models.shufflenet_v2_x1_0, ["maxpool", "stage2", "stage3", "conv5"], ("fc",)),
    "effnet": (EffNet, ["block2", "block3", "block4", "block5"], ()),
}


def distribution(name, shape):
    """The mean and the deviation, which the test derives in the same way."""
    if len(shape) == 4:
        return 0, 1.2 / float(np.prod(shape[1:])) ** 0.5
    return (1, 0.2) if name.endswith(("weight", "running_var")) else (0, 0.1)


def feature_maps(model, taps, pixels):
    """[1, H, W, 3] -> the outputs of the modules that `taps` name, each as [1, H, W, C]."""
    maps = []
    for tap in taps:
        model.get_submodule(tap).register_forward_hook(lambda *call: maps.append(call[2].permute(0, 2, 3, 1).clone()))
    with torch.no_grad():
        model.fc = torch.nn.Identity()
        getattr(model.eval(), "forward_features", model)(pixels.permute(0, 3, 1, 2))
    return [one.contiguous().numpy() for one in maps]


def record(source, taps, classifier):
    with torch.device("meta"):
        model = source() if callable(source) else timm.create_model(source)
    shapes = {key: value.shape for key, value in model.state_dict().items() if value.is_floating_point()}
    state = {
        key: torch.from_numpy(seeded.weight(0, key, shape, *distribution(key, shape)))
        for key, shape in shapes.items()
        if not key.startswith(classifier)
    }
    model.load_state_dict(state, strict=False, assign=True)
    pixels = torch.from_numpy(seeded.weight(0, "pixels", (1, HEIGHT, WIDTH, 3), 0, 2))
    return {
        "parameters": sum(value.numel() for key, value in model.named_parameters() if key in state),
        "maps": [
            {"shape": one.shape, "sketch": [float(f"{value:.7g}") for value in seeded.sketch(one, SKETCH_LENGTH)]}
            for one in feature_maps(model, taps, pixels)
        ],
    }


if __name__ == "__main__":
    FIXTURE.write_text(json.dumps({name: record(*entry) for name, entry in BACKBONES.items()}) + "\n")
