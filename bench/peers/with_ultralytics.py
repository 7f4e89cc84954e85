"""Detection with Ultralytics' package, as a black box."""

import shutil
from pathlib import Path
from time import perf_counter

import families
import torch
from inference import export, shared_photo
from offline_ultralytics import YOLO
from side import FOLDER, JOB, wall_time


class Guesses(torch.nn.Module):
    """Each location's box and scores, before NMS."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, image):
        return self.model(image)[:1]


def detect(file, size, detect, photo=0):
    torch.set_grad_enabled(False)
    path, pixels = Path(JOB["data"], file), shared_photo(size, photo)
    if JOB["isReference"]:
        export(Guesses(YOLO(path).model.float()), families.to_input(pixels)[None])
    model, blue_first = YOLO(path), pixels[..., ::-1].copy()
    limits = {"conf": detect["threshold"], "iou": detect["nms"], "max_det": detect["maxDetections"]}

    def run():
        return model.predict(blue_first, imgsz=size, device="cpu", **limits)[0]

    found = run()
    points = {"keypoints": found.keypoints.xy.contiguous()} if found.keypoints else {}
    # The first prediction chooses a number of threads.
    torch.set_num_threads(JOB["threads"])
    return {"detections": found.boxes.data, **points}, wall_time(run)


def detect_files(file, size, source, threshold):
    """Each photo of a folder, or frame of a video, with its decoding. The first one's time is left out."""
    path = Path(shutil.copy(Path(JOB["data"], file), FOLDER / f"{JOB.get('openvino', 'torch')}.pt"))
    if JOB.get("openvino"):
        # The export calls it by a name that PyTorch has dropped.
        torch.jit.trace = torch.jit._trace.trace
        path = YOLO(path).export(format="openvino", imgsz=size, dynamic=JOB["openvino"] == "dynamic")
    model = YOLO(path, task="detect")

    def run():
        counts, times = [], []
        for found in model.predict(source, imgsz=size, conf=threshold, device="cpu", stream=True):
            counts.append(len(found.boxes))
            times.append(perf_counter())
        return counts, {"milliseconds": 1000 * (times[-1] - times[0]) / (len(times) - 1)}

    counts = run()[0]
    torch.set_num_threads(JOB["threads"])
    return {"counts": counts}, lambda: run()[1]
