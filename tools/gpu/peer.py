"""PyTorch's side of benchmark.mjs. Each line of stdin is a request, as JSON, and gets one line of stdout.

{row}                   writes the row's weights and inputs for det, and gives the outputs in true float32.
{row, variant, turns}   gives a tuned variant's outputs, and the milliseconds of each turn.

Any error ends the process, since CUDA may not recover from it.
"""

import gc
import json
import sys
from functools import cache
from pathlib import Path
from time import perf_counter

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench/peers"))

from side import ANSWERS, FOLDER, JOB  # isort: skip
import torch
from peer_rows import create_row


@cache
def find_row(index):
    return create_row(**JOB["rows"][index])


def time(run):
    """Each run ends by reading its result, which waits for the card."""
    start = perf_counter()
    run()
    return 1000 * (perf_counter() - start)


def answer(row, variant=None, turns=0):
    # cuDNN keeps its first choice for each convolution, so it searches only when the card is the timed run's alone.
    torch.backends.cudnn.benchmark = False
    own = find_row(row)
    torch.set_grad_enabled(own.model.training)
    if not variant:
        (FOLDER / str(row)).mkdir(exist_ok=True)
        own.write(FOLDER / str(row))
        return {"outputs": own.reference()}
    torch.backends.cudnn.benchmark = turns > 0
    outputs, run = own.tuned(variant)
    return {"outputs": outputs, "times": [time(run) for _ in range(turns)]}


# Only the references multiply in float32.
torch.backends.cudnn.allow_tf32 = False
print(f"torch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}")
for line in sys.stdin:
    print(line, end="")
    found = answer(**json.loads(line))
    torch.compiler.reset()
    gc.collect()
    torch.cuda.empty_cache()
    print(json.dumps(found, allow_nan=False), file=ANSWERS, flush=True)
