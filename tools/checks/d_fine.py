"""Compares D-FINE N and S with the transformers library on seeded weights: detections, losses and whole gradients.

python tools/checks/d_fine.py    prints the worst errors. It needs transformers and scipy.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "parity"))
from reference import DETECTORS, ROOT
from set_detectors import FAMILIES, d_fine, record_untied

SMALL = d_fine("d-fine-s", d_model=256, decoder_n_points=[3, 6, 3], hidden_expansion=0.5, depth_mult=0.34)

with tempfile.TemporaryDirectory() as folder:
    for family in FAMILIES["d-fine-n"], SMALL:
        record_untied(family, Path(folder) / f"{family.model}.safetensors", whole=True)
    command = [ROOT / "node_modules/.bin/vitest", "run", DETECTORS / "parity.test.ts"]
    raise SystemExit(subprocess.call(command, cwd=ROOT, env=os.environ | {"DET_PARITY_CASES": folder}))
