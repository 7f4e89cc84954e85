"""torchvision's form of each det model. A family joins with one entry in FAMILIES."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Callable, Sequence

import numpy as np
import seeded
import ssd
import torch
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.models.detection.faster_rcnn import FastRCNNConvFCHead
from torchvision.models.detection.fcos import FCOSHead
from torchvision.models.detection.keypoint_rcnn import KeypointRCNNHeads, KeypointRCNNPredictor
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.models.detection.retinanet import RetinaNetHead
from torchvision.models.detection.rpn import RPNHead
from torchvision.ops import FrozenBatchNorm2d
from torchvision.ops.feature_pyramid_network import FeaturePyramidNetwork, LastLevelMaxPool, LastLevelP6P7


@dataclass
class Family:
    # (backbone's name, class count, size, det's options) -> model
    build: Callable
    # torchvision's names for the losses -> det's
    losses: dict
    # The label of det's class 0.
    first_label: int = 0
    # (model, targets, seeds): makes the model's random choices det's.
    share_samples: Callable = lambda model, targets, seeds: None
    # Entries that come before those of DISTRIBUTIONS.
    distributions: Sequence = ()
    has_masks: bool = False
    has_keypoints: bool = False


def pyramid(backbone, config, **options):
    norm = FrozenBatchNorm2d if config.get("frozenNorm", True) else torch.nn.BatchNorm2d
    trainable = 5 - config.get("frozenStages", 2)
    return resnet_fpn_backbone(
        backbone_name=backbone, weights=None, norm_layer=norm, trainable_layers=trainable, **options
    )


def faster_rcnn(backbone, classes, size, config, build=detection.FasterRCNN):
    proposals = config.get("trainingProposals", 2000)
    return build(
        pyramid(backbone, config),
        classes + 1,
        min_size=size,
        max_size=size,
        rpn_pre_nms_top_n_train=proposals,
        rpn_post_nms_top_n_train=proposals,
        box_batch_size_per_image=config.get("sampledRegions", 512),
    )


def mask_rcnn(backbone, classes, size, config):
    width = config.get("maskChannels", 256)
    model = faster_rcnn(backbone, classes, size, config, detection.MaskRCNN)
    model.roi_heads.mask_head = MaskRCNNHeads(256, [width] * 4, 1)
    model.roi_heads.mask_predictor = MaskRCNNPredictor(width, width, classes + 1)
    return model


def keypoint_rcnn(backbone, classes, size, config):
    width, points = config.get("keypointChannels", 512), len(config["keypoints"]["names"]) if "keypoints" in config else 17
    model = faster_rcnn(backbone, classes, size, config, detection.KeypointRCNN)
    model.roi_heads.keypoint_head = KeypointRCNNHeads(256, [width] * config.get("keypointDepth", 8))
    model.roi_heads.keypoint_predictor = KeypointRCNNPredictor(width, points)
    # The softmax cancels it, so its gradient is only rounding error.
    model.roi_heads.keypoint_predictor.kps_score_lowres.bias.requires_grad_(False)
    return model


def narrow_pyramid(backbone, config, inputs, **options):
    """A ResNet-18's pyramid of `channels`, on its last maps, which are `inputs` wide."""
    body = pyramid(backbone, config, returned_layers=[1, 2, 3, 4][-len(inputs) :])
    body.fpn = FeaturePyramidNetwork(inputs, config["channels"], **options)
    body.out_channels = config["channels"]
    return body


def mask_rcnn_v2(backbone, classes, size, config):
    """The parts of maskrcnn_resnet50_fpn_v2, narrowed."""
    width, norm = config["channels"], torch.nn.BatchNorm2d
    return detection.MaskRCNN(
        narrow_pyramid(backbone, config, [64, 128, 256, 512], extra_blocks=LastLevelMaxPool(), norm_layer=norm),
        None,
        min_size=size,
        max_size=size,
        rpn_head=RPNHead(width, 3, conv_depth=2),
        rpn_pre_nms_top_n_train=config["trainingProposals"],
        rpn_post_nms_top_n_train=config["trainingProposals"],
        box_head=FastRCNNConvFCHead((width, 7, 7), [width] * 4, [64], norm_layer=norm),
        box_predictor=detection.faster_rcnn.FastRCNNPredictor(64, classes + 1),
        box_batch_size_per_image=config["sampledRegions"],
        mask_head=MaskRCNNHeads(width, [width] * 4, 1, norm_layer=norm),
        mask_predictor=MaskRCNNPredictor(width, width, classes + 1),
    )


def retinanet_v2(backbone, classes, size, config):
    """The parts of retinanet_resnet50_fpn_v2, narrowed."""
    width = config["channels"]
    head = RetinaNetHead(width, 9, classes, norm_layer=partial(torch.nn.GroupNorm, 32))
    head.regression_head._loss_type = "giou"
    body = narrow_pyramid(backbone, config, [128, 256, 512], extra_blocks=LastLevelP6P7(512, width))
    return detection.RetinaNet(body, classes, head=head, min_size=size, max_size=size)


def faster_rcnn_320(backbone, classes, size, config):
    return detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=classes + 1, min_size=size, max_size=size
    )


def p3_to_p7(backbone, config):
    return pyramid(backbone, config, returned_layers=[2, 3, 4], extra_blocks=LastLevelP6P7(256, 256))


def retinanet(backbone, classes, size, config):
    return detection.RetinaNet(p3_to_p7(backbone, config), classes, min_size=size, max_size=size)


def fcos(backbone, classes, size, config):
    if "channels" not in config:
        return detection.FCOS(p3_to_p7(backbone, config), classes, min_size=size, max_size=size)
    width = config["channels"]
    body = narrow_pyramid(backbone, config, [128, 256, 512], extra_blocks=LastLevelP6P7(width, width))
    head = FCOSHead(width, 1, classes, num_convs=config["depth"])
    return detection.FCOS(body, classes, head=head, min_size=size, max_size=size)


class KeyedSampler:
    """Draws the boxes with the highest keys, as `sampleBalanced` does. `keys(image, count)` gives them."""

    def __init__(self, original, keys):
        self.batch_size_per_image = original.batch_size_per_image
        self.positive_fraction = original.positive_fraction
        self.keys = keys

    def __call__(self, labels):
        positives, negatives = [], []
        for image, label in enumerate(labels):
            order = torch.from_numpy(np.argsort(-self.keys(image, len(label)), kind="stable")).to(label.device)
            positive = order[label[order] >= 1][: int(self.batch_size_per_image * self.positive_fraction)]
            negative = order[label[order] == 0][: self.batch_size_per_image - len(positive)]
            for masks, drawn in (positives, positive), (negatives, negative):
                masks.append(torch.zeros_like(label, dtype=torch.uint8).index_fill(0, drawn, 1))
        return positives, negatives


def share_two_stage_samples(model, targets, seeds):
    def region_keys(image, count):
        # det pads the proposals to their capacity before the true boxes join them.
        objects, capacity = len(targets[image]["boxes"]), model.rpn.post_nms_top_n()
        keys = seeded.uniform(seeds[image], capacity + objects, 1)
        return np.concatenate([keys[: count - objects], keys[capacity:]])

    rpn, head = model.rpn, model.roi_heads
    rpn.fg_bg_sampler = KeyedSampler(rpn.fg_bg_sampler, lambda image, count: seeded.uniform(seeds[image], count, 0))
    head.fg_bg_sampler = KeyedSampler(head.fg_bg_sampler, region_keys)


TWO_STAGE_LOSSES = {
    "loss_objectness": "objectness",
    "loss_rpn_box_reg": "proposalBox",
    "loss_classifier": "class",
    "loss_box_reg": "box",
}
RETINANET_LOSSES = {"classification": "class", "bbox_regression": "box"}
MASK_DISTRIBUTIONS = [(r"conv5_mask\.weight", 0, 2.8), (r"mask_fcn_logits\.weight", 0, 0.5)]

# By the pattern of det's names.
FAMILIES = {
    "faster-rcnn-*-320-fpn": Family(
        faster_rcnn_320,
        TWO_STAGE_LOSSES,
        first_label=1,
        # Part of the anchors fall under the least objectness.
        distributions=[(r"\.1\.weight", 0.9, 0.2), (r"rpn\.head\.cls_logits\.bias", -3.9, 0.2)],
    ),
    "mask-rcnn-*-fpn-v2": Family(
        mask_rcnn_v2,
        TWO_STAGE_LOSSES | {"loss_mask": "mask"},
        first_label=1,
        share_samples=share_two_stage_samples,
        distributions=[(r"(fpn|roi_heads).*\.1\.weight", 0.9, 0.2), *MASK_DISTRIBUTIONS],
        has_masks=True,
    ),
    "retinanet-*-fpn-v2": Family(retinanet_v2, RETINANET_LOSSES, distributions=[(r"conv\.\d\.1\.weight", 1, 0.2)]),
    "faster-rcnn-*-fpn": Family(faster_rcnn, TWO_STAGE_LOSSES, first_label=1, share_samples=share_two_stage_samples),
    "mask-rcnn-*-fpn": Family(
        mask_rcnn,
        TWO_STAGE_LOSSES | {"loss_mask": "mask"},
        first_label=1,
        share_samples=share_two_stage_samples,
        distributions=MASK_DISTRIBUTIONS,
        has_masks=True,
    ),
    "keypoint-rcnn-*-fpn": Family(
        keypoint_rcnn,
        TWO_STAGE_LOSSES | {"loss_keypoint": "keypoint"},
        first_label=1,
        share_samples=share_two_stage_samples,
        has_keypoints=True,
    ),
    "retinanet-*-fpn": Family(retinanet, RETINANET_LOSSES),
    "fcos-*-fpn": Family(
        fcos,
        {"classification": "class", "bbox_regression": "box", "bbox_ctrness": "centreness"},
        distributions=[
            (r"conv\.(1|4|7|10)\.weight", 1, 0.2),
            (r"bbox_reg\.bias", 2, 0.5),
            (r"bbox_\w+\.weight", 0, 2),
        ],
    ),
    "ssd300-*": Family(ssd.ssd300, ssd.LOSSES, first_label=1, distributions=ssd.SSD300_DISTRIBUTIONS),
    "ssdlite320-*": Family(ssd.ssdlite320, ssd.LOSSES, first_label=1, distributions=ssd.SSDLITE_DISTRIBUTIONS),
}

# The first pattern that fits a tensor's name gives its mean and deviation. A filter's deviation is a gain, to be
# divided by the root of its inputs. They keep activations near 1, and scores and boxes varied.
DISTRIBUTIONS = [
    (r"running_var", 1, 0.25),
    (r"(bn\d|downsample\.1)\.weight", 0.6, 0.12),
    (r"classification_head\.cls_logits\.bias", -4, 0.2),
    (r"bias|running_mean", 0, 0.1),
    (r"bbox_\w+\.weight", 0, 0.2),
    (r"cls_score\.weight", 0, 0.4),
    (r"fpn|cls_logits\.weight", 0, 1),
    (r"weight", 0, 1.4),
]


def distribution(name, shape, own=()):
    mean, deviation = next(values for pattern, *values in [*own, *DISTRIBUTIONS] if re.search(pattern, name))
    return mean, round(deviation / float(np.prod(shape[1:])) ** 0.5, 5)


def find_family(name):
    """The family of the model that det calls `name`, and its backbone's name."""
    for pattern, family in FAMILIES.items():
        if match := re.fullmatch(pattern.replace("*", "(.+)"), name):
            return family, match[1]


def seed_weights(model, family, seed):
    """Sets every weight and statistic, and gives the [name, shape, mean, deviation] of each."""
    state = {key: value for key, value in model.state_dict().items() if value.is_floating_point()}
    weights = [[key, list(value.shape), *distribution(key, value.shape, family.distributions)] for key, value in state.items()]
    for weight in weights:
        state[weight[0]].copy_(torch.from_numpy(seeded.weight(seed, *weight)))
    return weights


def seeded_model(name, classes, size, config, seed):
    """The model that det calls `name`, its family, and its weights' descriptions."""
    family, backbone = find_family(name)
    model = family.build(backbone, classes, size, config)
    return model, family, seed_weights(model, family, seed)


def set_limits(model, threshold, nms, maxDetections):
    """Applies the options of `detect`."""
    owner = getattr(model, "roi_heads", model)
    owner.score_thresh, owner.nms_thresh, owner.detections_per_img = threshold, nms, maxDetections


def to_input(pixels):
    """Bytes [height, width, 3] -> torchvision's image."""
    return torch.from_numpy(pixels).permute(2, 0, 1) / 255


def to_rows(result, family):
    """One image's detections as [count, 6]: the box, the score and det's class."""
    classes = result["labels"] - family.first_label
    return torch.column_stack([result["boxes"].float(), result["scores"].float(), classes.float()])


def to_target(objects, family):
    """Rows of x1, y1, x2, y2 and det's class -> torchvision's target."""
    rows = torch.tensor(objects, dtype=torch.float32).reshape(-1, 5)
    return {"boxes": rows[:, :4], "labels": rows[:, 4].long() + family.first_label}
