"""Records what PyTorch and torchvision give for the ops whose conventions det follows.

    python tools/op_fixtures.py
        rewrites packages/core/src/ops/fixtures/torch.safetensors
"""

from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn import functional
from torchvision import ops

FIXTURE = Path(__file__).parent.parent / "packages/core/src/ops/fixtures/torch.safetensors"
tensors = {}


def store(name, value):
    """Maps are stored as NHWC."""
    value = value.detach()
    tensors[name] = (value.permute(0, 2, 3, 1) if value.dim() == 4 else value).contiguous().clone()


def store_with_gradient(name, y, x):
    """The gradient is that of half the sum of squares."""
    store(name, y)
    store(f"{name}.gradient", torch.autograd.grad(y.square().sum() / 2, x)[0])


def random_boxes(count, extent, side):
    corners = torch.rand(count, 2) * extent - side / 4
    return torch.cat([corners, corners + torch.rand(count, 2) * side], 1)


def roi_align(x):
    boxes = random_boxes(12, 16, 14)
    boxes[0] = torch.tensor([3.2, 4.1, 3.9, 4.4])
    boxes[1] = torch.tensor([-9.0, -7.0, 31.0, 27.0])
    store("roiAlign.boxes", boxes.view(2, 6, 4))
    for aligned in (False, True):
        for samples in (0, 2, 3):
            y = ops.roi_align(x, list(boxes.split(6)), 2, 0.5, samples, aligned)
            store_with_gradient(f"roiAlign.{str(aligned).lower()}.{samples}", y, x)


def nms():
    boxes, groups = random_boxes(300, 20, 40), torch.randint(3, (300,))
    store("nms.boxes", boxes[None])
    store("nms.groups", groups[None].int())
    for iou in (0.3, 0.5, 0.7):
        store(f"nms.{iou}", ops.batched_nms(boxes, -torch.arange(300.0), groups, iou).int())


def resize(x):
    for mode in ("nearest", "bilinear"):
        for rows, columns in ((10, 11), (3, 4)):
            y = functional.interpolate(x, (rows, columns), mode=mode)
            store_with_gradient(f"resize.{mode}.{rows}", y, x)


def prepare_images():
    image = torch.randint(256, (1, 3, 17, 23), dtype=torch.uint8)
    store("image", image)
    for antialias in (False, True):
        for rows, columns in ((6, 9), (20, 25)):
            y = functional.interpolate(image.float(), (rows, columns), mode="bilinear", antialias=antialias)
            store(f"image.{str(antialias).lower()}.{rows}", y)


def norms(x):
    weight, bias = torch.randn(2, 4)
    store("weight", weight)
    store("bias", bias)
    store_with_gradient("groupNorm", functional.group_norm(x, 2, weight, bias).relu(), x)
    mean, variance = torch.zeros(4), torch.ones(4)
    for _ in range(2):
        y = functional.batch_norm(x, mean, variance, weight, bias, training=True)
    store_with_gradient("batchNorm.training", y.relu(), x)
    store("batchNorm.mean", mean)
    store("batchNorm.variance", variance)
    store("batchNorm.inference", functional.batch_norm(x, mean, variance, weight, bias))


def roi_pool():
    """Stores its own map, which is large enough for bins of several cells."""
    side, channels = 7, 2
    x = torch.randn(2, channels, 31, 34).requires_grad_()
    boxes = random_boxes(24, 56, 60)
    boxes[0] = torch.tensor([3.2, 4.1, 3.9, 4.4])
    boxes[1] = torch.tensor([-9.0, -7.0, 81.0, 77.0])
    # Halves of a cell, and the lengths at which float32 takes the last bin one cell too far.
    boxes[2] = torch.tensor([-1.0, 3.0, 21.0, 17.0])
    boxes[3] = torch.tensor([-60.0, -60.0, 52.0, 54.0])
    store("roiPool.x", x)
    store("roiPool.boxes", boxes.view(2, 12, 4))
    store_with_gradient("roiPool", ops.roi_pool(x, list(boxes.split(12)), side, 0.5), x)


def position_sensitive_pool():
    side, channels = 3, 2
    x = torch.randn(2, side * side * channels, 7, 9).requires_grad_()
    boxes = random_boxes(24, 16, 14)
    boxes[0] = torch.tensor([3.2, 4.1, 3.9, 4.4])
    boxes[1] = torch.tensor([-9.0, -7.0, 31.0, 27.0])
    store("positionSensitivePool.x", x)
    store("positionSensitivePool.boxes", boxes.view(2, 12, 4))
    # det's channels run through the classes within a bin, and torchvision's through the bins within a class.
    by_class = x.unflatten(1, (side * side, channels)).transpose(1, 2).flatten(1, 2)

    def pool(maps):
        return ops.ps_roi_pool(maps, list(boxes.split(12)), side, 0.5)

    # torchvision's forward pass never reads a map's last row and column, though its backward pass writes them.
    y = pool(functional.pad(by_class, (0, 1, 0, 1)))
    store("positionSensitivePool", y)
    store("positionSensitivePool.gradient", torch.autograd.grad(pool(by_class), x, y, retain_graph=True)[0])
    store_with_gradient("roiAlign.sensitive", ops.ps_roi_align(by_class, list(boxes.split(12)), side, 0.5, 2), x)


def main():
    torch.manual_seed(0)
    x = (torch.randn(2, 4, 7, 9) * 2 + 1).requires_grad_()
    store("x", x)
    roi_align(x)
    nms()
    resize(x)
    prepare_images()
    norms(x)
    roi_pool()
    position_sensitive_pool()
    save_file(tensors, FIXTURE)


if __name__ == "__main__":
    main()
