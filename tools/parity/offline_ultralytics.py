"""Ultralytics' package, kept off the network. It is AGPL, so det's tools only call it, and nobody reads its source."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import matplotlib

HOME = tempfile.TemporaryDirectory(prefix="det-ultralytics-")
os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=HOME.name)
# A traceback would print lines of its source.
sys.tracebacklimit = 0

from ultralytics import YOLO, settings
from ultralytics.cfg import get_cfg

settings.update(sync=False)
# Without this file, training downloads a font.
shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), Path(HOME.name, "Ultralytics/Arial.ttf"))

# What suits a short run on a CPU.
SHORT_RUN = {"batch": 8, "nbs": 8, "warmup_epochs": 0.5, "cache": "ram", "val": False, "plots": False, "device": "cpu"}

__all__ = ["SHORT_RUN", "YOLO", "get_cfg"]
