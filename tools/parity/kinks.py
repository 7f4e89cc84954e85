"""Keeps a case away from the points where rounding error decides the result. It consults torchvision alone.

A ReLU input near zero may open the gate in one float32 program and close it in another. One such gate changes the
gradients before it by 1e-3 to 1e-2. Likewise, an IoU near the limit of NMS may keep a box or drop it.
"""

from collections import defaultdict
from functools import partial
from unittest.mock import patch

import torch
from torchvision.ops import batched_nms

MARGIN = 2**-15
SHIFT = 2**-13
MAX_PASSES = 40
IOU_MARGIN = 1e-5
# Where the slope of each activation jumps. ReLU6 is a hardtanh.
KINKS = {"relu": [0], "hardtanh": [0, 6], "hardswish": [-3, 3], "hardsigmoid": [-3, 3]}


class Tie(Exception):
    """The case's result depends on rounding error."""


def without_ties(run):
    """The list of tensors that `run()` gives, if it is the same with NMS a little stricter and a little laxer."""

    def run_with(margin):
        with patch("torchvision.ops.boxes.batched_nms", lambda *given: batched_nms(*given[:3], given[3] + margin)):
            return run()

    strict, lax = run_with(-IOU_MARGIN), run_with(IOU_MARGIN)
    if not all(map(torch.equal, strict, lax)):
        raise Tie("an IoU lies at the limit of NMS")
    return lax


def shift_biases(model, forward):
    """Raises biases by SHIFT until `forward()` gives no trained activation an input within MARGIN of a kink.

    Returns each bias's raised channels, a channel once for each time.
    """
    shifted, latest = defaultdict(list), {}

    def checked(activation, kinks, x, *options, **named):
        # The last bias before a ReLU is a term of its input, in a residual block too.
        values = x.data.transpose(0, 1 if x.dim() == 4 else -1)
        while x.requires_grad and (near := sum((values - at).abs() < MARGIN for at in kinks).flatten(1).any(1)).any():
            values[near] += SHIFT
            latest["bias"].data[near] += SHIFT
            shifted[latest["name"]] += near.nonzero().flatten().tolist()
        return activation(x, *options, **named)

    hooks = [
        module.register_forward_hook(lambda layer, *_, name=name: latest.update(name=f"{name}.bias", bias=layer.bias))
        for name, module in model.named_modules()
        if getattr(module, "bias", None) is not None
    ]
    functional = torch.nn.functional
    activations = {name: partial(checked, getattr(functional, name), kinks) for name, kinks in KINKS.items()}
    with patch.multiple(functional, **activations):
        # The levels of a pyramid share biases, so a shift for one level can disturb another.
        for _ in range(MAX_PASSES):
            before = sum(map(len, shifted.values()))
            forward()
            if sum(map(len, shifted.values())) == before:
                break
        else:
            raise Tie("some ReLU inputs stay near zero")
    for hook in hooks:
        hook.remove()
    return shifted
