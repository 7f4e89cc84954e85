"""Detection with Ultralytics' package, as a black box."""

from pathlib import Path

import families
import torch
from inference import export, shared_photo
from offline_ultralytics import YOLO
from side import JOB, wall_time


class Guesses(torch.nn.Module):
    """Each location's box and scores, before NMS."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, image):
        return self.model(image)[:1]


def detect(file, size, detect):
    torch.set_grad_enabled(False)
    path, pixels = Path(JOB["data"], file), shared_photo(size)
    if JOB["isReference"]:
        export(Guesses(YOLO(path).model.float()), families.to_input(pixels)[None])
    model, blue_first = YOLO(path), pixels[..., ::-1].copy()
    limits = {"conf": detect["threshold"], "iou": detect["nms"], "max_det": detect["maxDetections"]}

    def run():
        return model.predict(blue_first, imgsz=size, device="cpu", **limits)[0].boxes.data

    detections = run()
    # The first prediction chooses a number of threads.
    torch.set_num_threads(JOB["threads"])
    return {"detections": detections}, wall_time(run)
