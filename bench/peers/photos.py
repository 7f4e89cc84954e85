"""The images of the rows: photographs of the data folder where there is one, and otherwise seeded squares."""

from pathlib import Path

import numpy as np
import seeded
from PIL import Image
from side import JOB


def photo(index, width, height):
    """Bytes [height, width, 3]."""
    if not JOB.get("data"):
        return seeded.image(index, width, height)
    files = [Path(JOB["data"], "darknet/data/kite.jpg"), *sorted(Path(JOB["data"], "coco-mini/val2017").glob("*.jpg"))]
    return np.array(Image.open(files[index % len(files)]).convert("RGB").resize((width, height), Image.BILINEAR))
