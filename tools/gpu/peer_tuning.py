"""PyTorch's best settings on a GPU. A variant has a `dtype`, and may be `compiled` and `graphed`."""

from copy import copy, deepcopy
from itertools import pairwise

import torch
from torch import nn
from torch.utils._pytree import tree_map
from torchvision.models.detection.image_list import ImageList


class ScaledConvolution(nn.Module):
    """A trained convolution with a frozen norm. Scaling the filter spares a pass over the feature map."""

    def __init__(self, convolution, scale):
        super().__init__()
        self.convolution = convolution
        self.scale = nn.Buffer(scale)

    def forward(self, x):
        return self.convolution._conv_forward(x, self.convolution.weight * self.scale, self.convolution.bias)


def fold_norms(network):
    for parent in list(network.modules()):
        for (name, convolution), (norm_name, norm) in pairwise(list(parent.named_children())):
            if not type(norm).__name__.endswith("FrozenBatchNorm2d"):
                continue
            scale = norm.weight * (norm.running_var + getattr(norm, "eps", 1e-5)).rsqrt()
            convolution.bias = nn.Parameter(norm.bias - norm.running_mean * scale, requires_grad=False)
            setattr(parent, norm_name, nn.Identity())
            if convolution.weight.requires_grad:
                setattr(parent, name, ScaledConvolution(convolution, scale.view(-1, 1, 1, 1)))
            else:
                convolution.weight *= scale.view(-1, 1, 1, 1)


class Reduced(nn.Module):
    """A network in 16 bits: under autocast in training, and otherwise cast outright. Boxes need float32, so it gives that."""

    def __init__(self, network, variant, training):
        super().__init__()
        self.dtype = getattr(torch, variant["dtype"])
        fold_norms(network)
        self.network = network if training else network.to(self.dtype)
        self.train(training).to(memory_format=torch.channels_last)

    def forward(self, x):
        with torch.autocast(x.device.type, self.dtype, enabled=self.training, cache_enabled=False):
            return tree_map(torch.Tensor.float, self.network(x.to(self.dtype)))


class Static(nn.Module):
    """The part of a model whose shapes never change. It takes bytes [N, 3, H, W] in channels-last order."""

    def __init__(self, network, mean, deviation, variant, training):
        super().__init__()
        self.network = Reduced(network, variant, training)
        self.mean, self.deviation = (nn.Buffer(255 * torch.tensor(each).view(3, 1, 1)) for each in (mean, deviation))

    def forward(self, pixels):
        return self.network((pixels - self.mean) / self.deviation)


def accelerate(static, pixels, variant):
    """Changes `static` for images like `pixels`. A graph does not keep the weights alive, so the module must be kept."""
    static.to(pixels.device)
    if variant.get("compiled"):
        static.forward = torch.compile(static.forward, dynamic=False)
    if variant.get("graphed") and static.network.training:
        torch.cuda.make_graphed_callables(static, (pixels.clone(),))
    elif variant.get("graphed"):
        # A graphed module passes its weights on every call, which only their gradients need.
        static.forward = torch.cuda.make_graphed_callables(static.forward, (pixels.clone(),))
    return static


class DenseLayers(nn.Module):
    """The backbone, pyramid and dense head of one of torchvision's detectors."""

    def __init__(self, backbone, head, pools_regions):
        super().__init__()
        self.backbone, self.head, self.pools_regions = backbone, head, pools_regions

    def forward(self, images):
        maps = self.backbone(images)
        # RoIAlign reads channels first. A one-stage model reads only the maps' sizes.
        given = {name: x.contiguous() if self.pools_regions else x[:1, :1].detach() for name, x in maps.items()}
        return given, self.head(list(maps.values()))


def answering(module, forward):
    """A module with the parts of `module`, and another `forward`."""
    other = copy(module)
    other.forward = forward
    return other


def tune_detector(original, pixels, variant):
    """A copy of one of torchvision's detectors, which takes a batch of bytes like `pixels` that needs no resizing."""
    model = deepcopy(original)
    owner, latest = getattr(model, "rpn", model), {}
    layers = DenseLayers(model.backbone, owner.head, owner is not model)
    static = Static(layers, model.transform.image_mean, model.transform.image_std, variant, model.training)
    run_static = accelerate(static, pixels, variant)
    sizes, generate_anchors = [tuple(pixels.shape[-2:])] * len(pixels), owner.anchor_generator

    def backbone(images):
        maps, latest["head"] = run_static(images)
        return maps

    def anchors(images, maps):
        if "anchors" not in latest:
            latest["anchors"] = generate_anchors(images, maps)
        return latest["anchors"]

    model.transform = answering(model.transform, lambda images, targets: (ImageList(images, sizes), targets))
    model.transform.postprocess = lambda detections, *_: detections
    model.backbone = answering(model.backbone, backbone)
    owner.head = answering(owner.head, lambda _: latest["head"])
    owner.anchor_generator = answering(generate_anchors, anchors)
    if owner is not model:
        heads = model.roi_heads
        heads.box_predictor = Reduced(nn.Sequential(heads.box_head, heads.box_predictor), variant, model.training)
        heads.box_head = nn.Identity()
    return model
