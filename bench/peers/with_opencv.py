"""OpenCV's side of a row."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

import cv2
from safetensors.numpy import load_file
from side import FOLDER, JOB, serve, wall_time


def detect_darknet(cfg, **_):
    cv2.setNumThreads(JOB["threads"])
    model = cv2.dnn.readNetFromDarknet(str(Path(JOB["data"], cfg)), str(FOLDER / "model.weights"))
    image = load_file(FOLDER / "onnx.safetensors")["input"]
    heads = [f"conv_{int(name.split('_')[1]) - 1}" for name in model.getUnconnectedOutLayersNames()]

    def run():
        model.setInput(image)
        return model.forward(heads)

    return {"output": run()[0]}, wall_time(run)


def selective_search(files, count):
    """It works on one thread, so each thread takes an image."""
    cv2.setNumThreads(1)

    def propose(file):
        search = cv2.ximgproc.segmentation.createSelectiveSearchSegmentation()
        search.setBaseImage(cv2.imread(file))
        search.switchToSelectiveSearchFast()
        boxes = search.process()[:count]
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    start = perf_counter()
    with ThreadPoolExecutor(JOB["threads"]) as pool:
        found = {str(at): boxes for at, boxes in enumerate(pool.map(propose, files))}
    figures = {"milliseconds": 1000 * (perf_counter() - start) / len(files)}
    return found, lambda: figures


serve({"detectDarknet": detect_darknet, "selectiveSearch": selective_search}, version=f"OpenCV {cv2.__version__}")
