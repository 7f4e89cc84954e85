"""OpenVINO's side of a row, on the ONNX model that the reference wrote."""

from pathlib import Path

import numpy as np
import openvino
from PIL import Image
from safetensors.numpy import load_file
from side import FOLDER, JOB, serve, wall_time


def quantized(model, size):
    """By NNCF, with the preset that it advises for activations such as SiLU."""
    import nncf

    def to_input(file):
        pixels = np.array(Image.open(file).convert("RGB").resize((size, size), Image.BILINEAR))
        return (pixels / np.float32(255)).transpose(2, 0, 1)[None]

    files = sorted(Path(JOB["data"], "coco-mini/train2017").glob("*.jpg"))[:64]
    return nncf.quantize(model, nncf.Dataset(files, to_input), preset=nncf.QuantizationPreset.MIXED, subset_size=len(files))


def run_model(size, **_):
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": JOB["threads"]}
    if JOB.get("float32"):
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    core = openvino.Core()
    model = core.read_model(FOLDER / "model.onnx")
    request = core.compile_model(quantized(model, size) if JOB.get("int8") else model, "CPU", settings).create_infer_request()
    image = load_file(FOLDER / "onnx.safetensors")["input"]

    def run():
        return request.infer([image], share_inputs=True, share_outputs=True)

    return {"output": run()[0].copy()}, wall_time(run)


works = dict.fromkeys(["detect", "detectDarknet", "detectSet", "detectUltralytics"], run_model)
serve(works, version=f"OpenVINO {openvino.__version__.split('-')[0]}")
