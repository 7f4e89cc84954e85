"""What every Python side of a row shares: its job, its files, and the exchange with sides.mjs."""

import json
import re
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
from safetensors.numpy import save_file

JOB = json.loads(sys.argv[1])
FOLDER = Path(JOB["folder"])
TOOLS = Path(__file__).resolve().parents[2] / "tools"
sys.path += [str(TOOLS), str(TOOLS / "parity")]
# Libraries print too, so the answers have the real stdout to themselves.
ANSWERS, sys.stdout = sys.stdout, sys.stderr


def save(name, arrays):
    arrays = {key: np.ascontiguousarray(value, np.float32) for key, value in arrays.items()}
    save_file(arrays, FOLDER / f"{name}.safetensors")


def wall_time(run):
    def time():
        start = perf_counter()
        run()
        return {"milliseconds": 1000 * (perf_counter() - start)}

    return time


def serve(works, **description):
    """A work gives its outputs, and a function that measures one more run. Each line of stdin asks for one."""
    outputs, measure = works[JOB["work"]](**JOB["options"])
    save(JOB["side"], outputs)
    print(json.dumps(description), file=ANSWERS, flush=True)
    for _ in sys.stdin:
        figures = measure()
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
        print(json.dumps({**figures, "mebibytes": peak}), file=ANSWERS, flush=True)
