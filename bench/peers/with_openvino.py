"""OpenVINO's side of a row, on the ONNX model that the reference wrote."""

import openvino
from safetensors.numpy import load_file
from side import FOLDER, JOB, serve, wall_time


def run_model(**_):
    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": JOB["threads"]}
    if JOB.get("float32"):
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    request = openvino.Core().compile_model(FOLDER / "model.onnx", "CPU", settings).create_infer_request()
    image = load_file(FOLDER / "onnx.safetensors")["input"]

    def run():
        return request.infer([image], share_inputs=True, share_outputs=True)

    return {"output": run()[0].copy()}, wall_time(run)


works = dict.fromkeys(["detect", "detectDarknet", "detectSet", "detectUltralytics"], run_model)
serve(works, version=f"OpenVINO {openvino.__version__.split('-')[0]}")
