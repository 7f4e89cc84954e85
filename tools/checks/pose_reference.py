"""Ultralytics' side of pose.mjs, which uses the package as a black box: python pose_reference.py FILE SIZE OUT PHOTO…"""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "parity"))
import cv2
from offline_ultralytics import YOLO

model, size, out, cases = YOLO(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]), []


def record(kind, photo):
    [found] = model.predict(photo, imgsz=size, device="cpu")
    cases.append({"kind": kind, "photo": str(photo), "objects": found.keypoints.data.tolist() if len(found) else []})


for photo in map(Path, sys.argv[4:]):
    pixels = cv2.imread(str(photo))
    scale = size / max(pixels.shape[:2])
    record("of the model's size" if scale == 1 else "that each side resizes", photo)
    if scale != 1:
        resized = out / f"{photo.stem}.png"
        cv2.imwrite(str(resized), cv2.resize(pixels, None, fx=scale, fy=scale))
        record("resized beforehand", resized)
print(json.dumps(cases))
