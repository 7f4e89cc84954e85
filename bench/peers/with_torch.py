"""PyTorch's side of a row."""

import json
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from time import perf_counter

import side  # isort: skip
import inference
import operations
import torch
import torchvision
import training


def start_up(model, size, classes, detect):
    inference.calibrated_model(model, size, classes, detect)
    command = [sys.executable, Path(__file__).with_name("start_up.py"), side.FOLDER, str(side.JOB["threads"])]

    def run():
        start = perf_counter()
        with Popen(command, stdout=PIPE) as script:
            line = script.stdout.readline()
            return json.loads(line), 1000 * (perf_counter() - start)

    return {"detections": run()[0]}, lambda: {"milliseconds": run()[1]}


def detect_set(**options):
    # Only these rows hold the transformers library in memory.
    import set_inference

    return set_inference.detect(**options)


def detect_ultralytics(**options):
    import with_ultralytics

    return with_ultralytics.detect(**options)


def detect_files(**options):
    import with_ultralytics

    return with_ultralytics.detect_files(**options)


torch.set_num_threads(side.JOB["threads"])
torch.manual_seed(0)
side.serve(
    {
        "convolution": operations.convolution,
        "roiAlign": operations.roi_align,
        "nms": operations.nms,
        "detect": inference.detect,
        "detectDarknet": inference.detect_darknet,
        "detectSet": detect_set,
        "detectUltralytics": detect_ultralytics,
        "detectFiles": detect_files,
        "train": training.train,
        "startUp": start_up,
    },
    version=f"torch {torch.__version__}, torchvision {torchvision.__version__}",
    hasBfloat16=torch.ops.mkldnn._is_mkldnn_bf16_supported(),
)
