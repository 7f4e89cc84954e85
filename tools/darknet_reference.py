"""Runs a Darknet cfg with seeded weights through OpenCV 4's reader, which version 5 no longer has.

Usage: python tools/darknet_reference.py CFG OUT_FOLDER
It writes NAME.weights, and NAME.safetensors with the image, each head's raw input and the decoded rows.
The tests' fixtures come from running it on each cfg in packages/models/src/darknet/fixtures, into that folder.
Needs numpy, safetensors and opencv-python-headless<5.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file


def read_sections(path):
    sections = []
    for line in path.read_text().splitlines():
        line = line.split("#")[0].replace(" ", "")
        if line.startswith("["):
            sections.append({"type": line[1:-1]})
        elif line:
            sections[-1].setdefault(*line.split("="))
    return sections


def seeded_weights(layers, random):
    """Values in the file's order, scaled so that the maps neither fade nor grow with depth."""
    widths, channels = [], 3
    for index, layer in enumerate(layers):
        if layer["type"] == "convolutional":
            filters = int(layer["filters"])
            fan_in = channels // int(layer.get("groups", 1)) * int(layer["size"]) ** 2
            yield random.normal(0, 0.2, filters)
            if layer.get("batch_normalize") == "1":
                is_residual = layers[index + 1]["type"] == "shortcut"
                yield random.uniform(0.7, 1.2, filters) * (0.2 if is_residual else 1)
                yield random.normal(0, 0.2, filters)
                yield random.uniform(0.7, 1.3, filters)
            yield random.standard_normal(filters * fan_in, np.float32) * (2 / fan_in) ** 0.5
            channels = filters
        elif layer["type"] == "route":
            channels = sum(widths[int(place)] for place in layer["layers"].split(",")) // int(layer.get("groups", 1))
        elif layer["type"] == "reorg":
            channels *= int(layer["stride"]) ** 2
        widths.append(channels)


def main(cfg, folder):
    net, *layers = read_sections(cfg)
    random = np.random.default_rng(0)
    weights = folder / f"{cfg.stem}.weights"
    with weights.open("wb") as file:
        np.array([0, 2, 0, 0, 0], np.int32).tofile(file)
        for values in seeded_weights(layers, random):
            values.astype(np.float32).tofile(file)

    image = random.integers(0, 256, (int(net["height"]), int(net["width"]), 3), np.uint8)
    model = cv2.dnn.readNetFromDarknet(str(cfg), str(weights))
    model.enableWinograd(False)
    model.setInput(cv2.dnn.blobFromImage(image, 1 / 255))
    heads = [index for index, layer in enumerate(layers) if layer["type"] in ("yolo", "region")]
    results = model.forward([f"conv_{index - 1}" for index in heads] + list(model.getUnconnectedOutLayersNames()))
    tensors = {f"raw.{at}": np.ascontiguousarray(raw.transpose(0, 2, 3, 1)) for at, raw in enumerate(results[: len(heads)])}
    save_file({**tensors, "image": image, "decoded": np.concatenate(results[len(heads) :])}, folder / f"{cfg.stem}.safetensors")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
