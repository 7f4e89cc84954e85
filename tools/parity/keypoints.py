"""The true points of a Keypoint R-CNN case, as in fixtures/parity-keypoints.ts."""

import torch

POINTS = [[0.31, 0.22, 2], [1, 1, 2], [0.63, 0.47, 1], [0.4, 0.6, 0], [-0.11, 0.81, 2]]


def place(image):
    return torch.tensor(
        [[[x1 * (1 - u) + x2 * u, y1 * (1 - v) + y2 * v, seen] for u, v, seen in POINTS] for x1, y1, x2, y2, _ in image["objects"]]
    )
