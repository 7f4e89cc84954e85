"""Records what OpenCV's warpAffine gives, for the kernel that moves training images.

    python tools/warp_fixtures.py
        rewrites packages/train/src/batches/fixtures/warps.json
"""

import base64
import json
from pathlib import Path

import cv2
import numpy as np

FIXTURE = Path(__file__).parent.parent / "packages/train/src/batches/fixtures/warps.json"
WIDTH, HEIGHT, SIDE = 28, 22, 20

# From the source to the canvas, with pixel centres at whole numbers, as OpenCV has them.
MATRICES = {
    "rotation": cv2.getRotationMatrix2D((13, 10), 33, 1.0),
    "shear and enlargement": np.array([[1.4, 0.3, -9.2], [-0.2, 1.7, -3.6]]),
    "flips and a shift": np.array([[-1.25, 0, 25.3], [0, -1.1, 17.7]]),
}


def encode(pixels):
    return base64.b64encode(pixels.tobytes()).decode()


def warp(image, matrix):
    return cv2.warpAffine(image, matrix, (SIDE, SIDE), flags=cv2.INTER_LINEAR)


noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8)
image = cv2.GaussianBlur(noise, (3, 3), 0)
warps = [
    {
        "name": name,
        "matrix": matrix.ravel().tolist(),
        "pixels": encode(warp(image, matrix)),
        # 255 where all four taps lie in the source, and 0 where none does.
        "cover": encode(warp(np.full((HEIGHT, WIDTH), 255, np.uint8), matrix)),
    }
    for name, matrix in MATRICES.items()
]
source = {"width": WIDTH, "height": HEIGHT, "data": encode(image)}
FIXTURE.write_text(json.dumps({"opencv": cv2.__version__, "side": SIDE, "source": source, "warps": warps}, indent=2) + "\n")
