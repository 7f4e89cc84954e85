"""PyTorch's best settings, in the form that the job names."""

import torch
from side import JOB

DTYPE = torch.bfloat16 if JOB.get("bfloat16") else torch.float32


def autocast():
    return torch.autocast("cpu", torch.bfloat16, enabled=DTYPE == torch.bfloat16)


def tune(network, *others):
    """`network` takes the images. It and `others` are the parts of a model whose shapes never change."""
    network.register_forward_pre_hook(lambda _, given: given[0].contiguous(memory_format=torch.channels_last))
    if not JOB.get("compile"):
        return
    torch._inductor.config.freezing = not network.training
    for part in network, *others:
        part.compile(dynamic=False)


def tune_detector(model):
    model.to(memory_format=torch.channels_last)
    tune(model.backbone, model.rpn.head if hasattr(model, "rpn") else model.head)
