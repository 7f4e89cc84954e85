"""Single operators of PyTorch and torchvision."""

import json
from collections import Counter

import torch
import torchvision
from side import FOLDER, save, wall_time
from tuning import DTYPE


def nhwc(tensor):
    return tensor.detach().float().permute(0, 2, 3, 1)


def random_boxes(count, width, height, least, most):
    extent = torch.tensor([width, height])
    sides = least * (most / least) ** torch.rand(count, 2)
    corners = torch.rand(count, 2) * (extent - sides)
    return torch.cat([corners, corners + sides], 1)


def convolution(size):
    shapes = Counter()
    network = torchvision.models.resnet50().to("meta")
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_pre_hook(
                lambda conv, given: shapes.update([(given[0].shape, conv.weight.shape, conv.stride, conv.padding)])
            )
    network(torch.empty(1, 3, size, size, device="meta"))

    def prepare(x, weight, stride, padding):
        # What torch.compile emits for a frozen convolution: oneDNN, with the filter packed once.
        x, geometry = x.to(DTYPE, memory_format=torch.channels_last), (padding, stride, (1, 1), 1)
        packed = torch.ops.mkldnn._reorder_convolution_weight(weight.to(DTYPE), *geometry, x.shape)
        return lambda: torch.ops.mkldnn._convolution_pointwise(x, packed, None, *geometry, "none", [], "")

    inputs, runs = {}, []
    for at, (x_shape, weight_shape, stride, padding) in enumerate(shapes):
        x, weight = torch.randn(x_shape).relu(), torch.randn(weight_shape)
        inputs |= {f"x{at}": nhwc(x), f"filter{at}": nhwc(weight)}
        runs.append(prepare(x, weight, stride, padding))
    save("inputs", inputs)
    layers = [{"stride": key[2][0], "padding": key[3][0], "count": count} for key, count in shapes.items()]
    (FOLDER / "layers.json").write_text(json.dumps(layers))

    def time():
        total = 0
        for run, count in zip(runs, shapes.values()):
            run()
            total += count * wall_time(run)()["milliseconds"]
        return {"milliseconds": total}

    return {f"y{at}": nhwc(run()) for at, run in enumerate(runs)}, time


def roi_align(direction, regions, side, channels, size, scale):
    x = torch.randn(1, channels, side, side, requires_grad=direction == "backward")
    boxes = random_boxes(regions, side / scale, side / scale, 16, 256)
    gradient = torch.randn(regions, channels, size, size)
    save("inputs", {"map": nhwc(x), "boxes": boxes[None], "gradient": nhwc(gradient)})

    def forward():
        return torchvision.ops.roi_align(x, [boxes], size, scale, sampling_ratio=2)

    def backward():
        return torch.autograd.grad(pooled, x, gradient, retain_graph=True)[0]

    pooled = forward()
    return ({"y": nhwc(backward())}, wall_time(backward)) if x.requires_grad else ({"y": nhwc(pooled)}, wall_time(forward))


def nms(count, iou):
    boxes, scores = random_boxes(count, 800, 800, 16, 256), torch.randperm(count) / count
    save("inputs", {"boxes": boxes[None], "scores": scores[None]})

    def run():
        return torchvision.ops.nms(boxes, scores, iou)

    return {"picks": run()}, wall_time(run)
