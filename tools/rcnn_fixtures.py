"""Records scikit-learn's SVMs and ridge regression, and torchvision's AlexNet, for the tests of R-CNN.

    python tools/rcnn_fixtures.py
        rewrites packages/models/src/detectors/rcnn/fixtures/references.safetensors
"""

from pathlib import Path

import numpy as np
import torch
import torchvision
from parity import seeded
from safetensors.numpy import save_file
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

FIXTURE = Path(__file__).parent.parent / "packages/models/src/detectors/rcnn/fixtures/references.safetensors"
CLASSES = 3
SKETCH_LENGTH = 8


def features(name, rows, width):
    """Like a ReLU's outputs, with a norm near R-CNN's 20. The tests draw the same."""
    return np.maximum(seeded.weight(0, name, (rows, width), 10 / width**0.5, 20 / width**0.5), 0).astype(np.float64)


def svms():
    """A tenth of the rows are a class's positives and a twentieth are neither. The classes overlap."""
    x = features("svm", 1200, 48)
    random = np.random.default_rng(0)
    scores = x @ random.normal(size=(48, CLASSES)) + random.normal(scale=4, size=(len(x), CLASSES))
    signs = np.digitize(scores.argsort(0).argsort(0) / len(x), [0.85, 0.9]).astype(np.int32) - 1
    recorded = {"svm.signs": (signs + 1).astype(np.uint8)}
    for name, cost in {"paper": 1e-3, "hard": 3e-2}.items():
        fits = [
            LinearSVC(loss="hinge", C=cost, class_weight={1: 2}, intercept_scaling=10, tol=1e-8, max_iter=10**6, random_state=0)
            .fit(x[own != 0], own[own != 0])
            for own in signs.T
        ]
        recorded[f"svm.{name}.weight"] = np.concatenate([fit.coef_ for fit in fits])
        recorded[f"svm.{name}.bias"] = np.concatenate([fit.intercept_ for fit in fits])
    return recorded


def ridges():
    recorded = {}
    for name, (rows, width, penalty) in {"tall": (400, 60, 1000), "wide": (50, 200, 1000), "weak": (80, 60, 1)}.items():
        x = features(name, rows, width)
        random = np.random.default_rng(0)
        y = (x @ random.normal(scale=0.02, size=(width, 4)) + random.normal(0.3, 0.05, (rows, 4))).astype(np.float32)
        fit = Ridge(alpha=penalty, solver="cholesky").fit(x, y.astype(np.float64))
        recorded |= {f"ridge.{name}.targets": y, f"ridge.{name}.weight": fit.coef_, f"ridge.{name}.bias": fit.intercept_}
    return recorded


def alexnet():
    """Sketches of pool5 and fc7 on a 227-pixel crop, and of pool5 with the padding that detectors add."""
    model = torchvision.models.alexnet().eval()
    # Narrow dense layers keep the test quick.
    model.classifier[1], model.classifier[4] = torch.nn.Linear(9216, 16), torch.nn.Linear(16, 16)
    for name, value in model.state_dict().items():
        deviation = 0.1 if name.endswith("bias") else 1.2 / value[0].numel() ** 0.5
        value.copy_(torch.from_numpy(seeded.weight(0, name, value.shape, 0, deviation)))

    def pool5(height, width):
        return model.features(torch.from_numpy(seeded.weight(0, "pixels", (1, height, width, 3), 0, 2)).permute(0, 3, 1, 2))

    with torch.no_grad():
        crop = pool5(227, 227)
        maps = {"pool5": crop.permute(0, 2, 3, 1), "fc7": model.classifier[:6](crop.flatten(1))}
        model.features[0].padding = (5, 5)
        for index in (2, 5, 12):
            model.features[index].padding = 1
        maps["padded"] = pool5(64, 96).permute(0, 2, 3, 1)
    return {f"alexnet.{name}": seeded.sketch(value.contiguous().numpy(), SKETCH_LENGTH) for name, value in maps.items()}


if __name__ == "__main__":
    recorded = svms() | ridges() | alexnet()
    save_file({name: np.ascontiguousarray(value, np.uint8 if value.dtype == np.uint8 else np.float32) for name, value in recorded.items()}, FIXTURE)
