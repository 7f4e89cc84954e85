"""Trains with Ultralytics' package by the clock for fine-tune.mjs, and saves its detections on the validation split."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools/parity"))
import torch
from offline_ultralytics import SHORT_RUN, YOLO

JOB = json.loads(sys.argv[1])
FOLDER = Path(JOB["folder"]).resolve()

model = YOLO(JOB["model"])
# By itself, it leaves one core idle.
model.add_callback("on_train_start", lambda _: torch.set_num_threads(JOB["threads"]))
batches = []
model.add_callback("on_train_batch_end", lambda trainer: batches.append(trainer.batch_size))
model.train(data=FOLDER / "data.yaml", time=JOB["seconds"] / 3600, imgsz=JOB["size"], project=FOLDER, exist_ok=True, **SHORT_RUN)
Path(JOB["results"] + ".images").write_text(str(sum(batches)))
trained = YOLO(FOLDER / "train/weights/last.pt")
found = (trained.predict(sample["file"], conf=0.001)[0] for sample in json.loads(Path(JOB["labels"]).read_text())["val"])


def rows_of(one):
    """Each object's box, class and score, and then any keypoints."""
    rows = one.boxes.data[:, [0, 1, 2, 3, 5, 4]]
    return (torch.hstack([rows, one.keypoints.data.flatten(1)]) if one.keypoints else rows).tolist()


Path(JOB["results"]).write_text(json.dumps([rows_of(one) for one in found]))
