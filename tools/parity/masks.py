"""The true masks of a Mask R-CNN case, and the form in which its predicted masks are recorded."""

from unittest.mock import patch

import numpy as np
import seeded
import torch
from torchvision.models.detection.roi_heads import paste_masks_in_image

SKETCH_LENGTH = 8


def draw(image):
    """For each object, an ellipse inside its box without its upper right quarter, as in fixtures/parity-masks.ts."""
    y, x = np.mgrid[: image["height"], : image["width"]] + 0.5
    masks = []
    for x1, y1, x2, y2, _ in image["objects"]:
        u, v = (2 * x - x1 - x2) / (x2 - x1), (2 * y - y1 - y2) / (y2 - y1)
        masks.append((u * u + v * v < 0.7) & ((u < 0) | (v > 0)))
    return torch.from_numpy(np.stack(masks).astype(np.uint8))


def reported(pasted):
    """Makes a model give its masks as the pixels over 0.5, or else as the head's 28 × 28 probabilities."""
    paste = (lambda *given: paste_masks_in_image(*given) > 0.5) if pasted else (lambda masks, *_: masks)
    return patch("torchvision.models.detection.transform.paste_masks_in_image", paste)


def sketches(masks):
    return torch.from_numpy(np.stack([seeded.sketch(mask.float().numpy(), SKETCH_LENGTH) for mask in masks]))
