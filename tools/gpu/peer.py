"""Times PyTorch on one row of benchmark.mjs, from the files that its reference left. It prints the median
milliseconds of each precision, as JSON."""

import json
import sys
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file

sys.path.append(str(Path(__file__).resolve().parents[1] / "parity"))
import families

JOB = json.loads(sys.argv[1])
FOLDER, DEVICE = Path(JOB["folder"]), JOB["device"]


def read_json(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def read_pixels(count, extension):
    images = [torch.from_numpy(np.array(Image.open(FOLDER / f"{at}.{extension}"))) for at in range(count)]
    return [image.pin_memory() for image in images] if DEVICE == "cuda" else images


def upload(images):
    """As bytes, like det."""
    return [image.to(DEVICE, non_blocking=True).permute(2, 0, 1) / 255 for image in images]


def load_model(name, classes, size, config):
    model, family, _ = families.seeded_model(name, classes, size, config, 0)
    model.load_state_dict(load_file(FOLDER / "weights.safetensors"))
    model.backbone.register_forward_pre_hook(lambda _, given: given[0].contiguous(memory_format=torch.channels_last))
    return model.to(DEVICE, memory_format=torch.channels_last), family


def autocast(dtype):
    return torch.autocast(DEVICE, torch.bfloat16, enabled=dtype == torch.bfloat16)


def convolution(dtype, size):
    tensors = {key: value.permute(0, 3, 1, 2).to(DEVICE, dtype) for key, value in load_file(FOLDER / "inputs.safetensors").items()}
    layers = read_json("layers")

    def run():
        for at, layer in enumerate(layers):
            for _ in range(layer["count"]):
                torch.nn.functional.conv2d(tensors[f"x{at}"], tensors[f"filter{at}"], None, layer["stride"], layer["padding"])

    if DEVICE != "cuda":
        return run
    # cuDNN picks its kernels in the first run. As a graph, they wait for no Python.
    run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        run()
    return graph.replay


def detect(dtype, model, size, classes, detect):
    model, _ = load_model(model, classes, size, {})
    families.set_limits(model.eval(), **detect)
    images = read_pixels(1, "png")

    def run():
        with torch.inference_mode(), autocast(dtype):
            return [value.cpu() for value in model(upload(images))[0].values()]

    return run


def train(dtype, model, size, width, height, batch, classes, rate, config):
    model, family = load_model(model, classes, size, config)
    images = read_pixels(batch, "jpg")
    targets = [families.to_target(rows, family) for rows in read_json("objects")[:batch]]
    targets = [{key: value.to(DEVICE) for key, value in target.items()} for target in targets]
    trained = [weight for weight in model.train().parameters() if weight.requires_grad]
    optimiser = torch.optim.SGD(trained, rate, momentum=0.9, weight_decay=1e-4, fused=True)

    def run():
        optimiser.zero_grad()
        with autocast(dtype):
            loss = sum(model(upload(images), targets).values())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 35)
        optimiser.step()
        return loss.item()

    return run


def measure(run):
    times = []
    for _ in range(JOB["warmUp"] + JOB["repeats"]):
        start = perf_counter()
        run()
        getattr(torch, DEVICE).synchronize()
        times.append(1000 * (perf_counter() - start))
    return median(times[JOB["warmUp"] :])


torch.backends.cudnn.benchmark = True
torch.set_float32_matmul_precision("high")
work = {"convolution": convolution, "detect": detect, "train": train}[JOB["work"]]
precisions = {"TF32": torch.float32, "bfloat16": torch.bfloat16}
print(json.dumps({name: measure(work(dtype, **JOB["options"])) for name, dtype in precisions.items()}))
