"""Switches off the few units of a plain chain of convolutions, such as VGG, at which rounding error decides the gradient.

Those are ReLU inputs near zero, and the winners of max pools that barely lead: another float32 program may pick the
runner-up, and send the gradient to another pixel. The biases of kinks.py cannot part two values of one channel, nor
clear a map of 300 × 300 of values near zero. Like kinks.py, this consults torchvision alone.
"""

from functools import partial

import torch
from kinks import MARGIN
from torch import nn
from torch.nn import functional

# Any input that closes a ReLU by more than the margin.
OFF = -1.0


def close_winners(x, pool):
    """Marks the positive maxima of `pool` over x [N, C, H, W] that lead by less than MARGIN."""
    size, stride, padding = pool.kernel_size, pool.stride, pool.padding
    best, places = functional.max_pool2d(x, size, stride, padding, ceil_mode=pool.ceil_mode, return_indices=True)
    padded = functional.pad(x, [padding, size] * 2, value=OFF)
    windows = padded.unfold(2, size, stride).unfold(3, size, stride)[:, :, : best.shape[2], : best.shape[3]]
    is_close = (best > 0) & ((windows > best[..., None, None] - MARGIN).sum((4, 5)) > 1)
    marks = torch.zeros_like(x).flatten(2).scatter_add(2, places.flatten(2), is_close.flatten(2).float())
    return marks.view_as(x) > 0


def silence_units(model, chain):
    """Makes the trained convolutions of `chain` silence those units, which the next forward pass finds.

    Returns the hooks, and a dictionary that the pass fills: for each weight's name, indices into its layer's output
    as [N, H, W, C].
    """
    names = {module: f"{name}.weight" for name, module in model.named_modules()}
    masks, silenced = {}, {}

    def hook(pool, layer, _, output):
        if layer not in masks:
            mask = output.data.abs() < MARGIN
            while pool and (close := close_winners(output.data.masked_fill(mask, OFF), pool)).any():
                mask |= close
            masks[layer] = mask
            silenced[names[layer]] = mask.permute(0, 2, 3, 1).flatten().nonzero().flatten().tolist()
        return output.masked_fill(masks[layer], OFF)

    layers = [module for module in chain.modules() if isinstance(module, (nn.Conv2d, nn.MaxPool2d))]
    hooks = [
        layer.register_forward_hook(partial(hook, after if isinstance(after, nn.MaxPool2d) else None))
        for layer, after in zip(layers, [*layers[1:], None])
        if isinstance(layer, nn.Conv2d) and layer.weight.requires_grad
    ]
    return hooks, silenced
