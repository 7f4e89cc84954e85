"""torchvision's SSD300 and SSDLite, built as its own factories build them, without their downloads."""

from functools import partial
from unittest.mock import patch

import torch
from torchvision.models.detection import ssd, ssdlite

LOSSES = {"classification": "class", "bbox_regression": "box"}

# Each object has one best default box: among equals, rounding error would choose.
IMAGES = [
    {"width": 160, "height": 80, "objects": [[9, 8, 71, 43, 0], [14, 5, 151, 77, 3], [99, 30, 130, 47.5, 1]]},
    {"width": 400, "height": 640, "objects": [[42, 70, 311, 503, 2], [150, 61, 262, 250, 4]]},
    {"width": 320, "height": 320, "objects": [[4, 7, 313, 316, 1]]},
    {"width": 200, "height": 160, "objects": [[20, 31, 118, 120, 2], [131, 90, 168, 119, 0], [28, 35, 124, 128, 4]]},
]
# No default box of SSD300 overlaps the added object by half.
WITH_SMALL_OBJECT = IMAGES[0] | {"objects": [*IMAGES[0]["objects"], [32, 52.8, 39.6, 56.6, 2]]}

SSD300_DISTRIBUTIONS = [
    (r"scale_weight", 20, 2),
    # Its input is not divided by a deviation.
    (r"features\.0\.weight", 0, 0.025),
    (r"regression_head.*weight", 0, 0.5),
    (r"classification_head.*weight", 0, 0.6),
]
SSDLITE_DISTRIBUTIONS = [
    (r"regression_head\.module_list\.\d\.1\.weight", 0, 0.5),
    (r"classification_head\.module_list\.\d\.1\.weight", 0, 1),
    # The norms' scales. They are large enough to reach the upper bends of ReLU6 and hard swish.
    (r"\.1\.weight", 0.9, 0.2),
]


def untrained(module, name):
    build = getattr(module, name)
    return patch.object(module, name, lambda weights, **options: build(weights=None, **options))


def ssd300(backbone, classes, size, config):
    with untrained(ssd, "vgg16"):
        return ssd.ssd300_vgg16(num_classes=classes + 1, trainable_backbone_layers=5 - config.get("frozenStages", 2))


def ssdlite320(backbone, classes, size, config):
    # torchvision reduces the tail, and freezes no stage, when there is no ImageNet backbone to start from.
    whole_tail = {"trainable_backbone_layers": 6 - config.get("frozenStages", 2)}
    with untrained(ssdlite, "mobilenet_v3_large"):
        model = ssdlite.ssdlite320_mobilenet_v3_large(
            num_classes=classes + 1,
            # det's momentum, in the place of 0.03. It changes only the running statistics.
            norm_layer=partial(torch.nn.BatchNorm2d, eps=1e-3, momentum=0.1),
            **({"weights_backbone": None} if config.get("reducedTail", True) else whole_tail),
        )
    for layer in model.backbone.features.modules():
        if isinstance(layer, torch.nn.BatchNorm2d) and config.get("frozenNorm", True):
            layer.eval().requires_grad_(False).train = lambda mode: None
    return model
