"""Writes the files that packages/core/src/weights/pytorch/read.test.ts reads: python tools/pytorch_fixtures.py"""

import argparse
import collections
import pathlib
import zipfile

import numpy as np
import torch
from safetensors.torch import save_file

FOLDER = pathlib.Path(__file__).resolve().parents[1] / "packages/core/src/weights/pytorch/fixtures"


def save(name, value, **options):
    torch.save(value, FOLDER / name, **options)


def save_legacy(name, value, **options):
    save(name, value, _use_new_zipfile_serialization=False, **options)


def save_expected(name, state):
    save_file({key: value.detach().contiguous().clone() for key, value in state.items()}, FOLDER / name)


torch.manual_seed(0)
base = torch.randn(2, 3, 4, 2)
kinds = collections.OrderedDict(
    plain=base,
    channels_last=base.to(memory_format=torch.channels_last),
    transposed=base[0, 1].t(),
    sliced=base[1:, ::2, 1:3],
    tail=base[1],
    expanded=base[0, 0, :, :1].expand(2, 4, 3),
    parameter=torch.nn.Parameter(torch.randn(3)),
    half=torch.randn(2, 3).half().t(),
    bfloat=torch.randn(5).bfloat16(),
    double=torch.randn(2).double(),
    scalar=torch.tensor(-70000),
    flags=torch.tensor([True, False]),
    empty=torch.zeros(0, 3),
)
kinds["größe"] = torch.arange(3, dtype=torch.int32)
save_expected("kinds.safetensors", kinds)
save("kinds.pt", kinds)
save_legacy("kinds-legacy.pt", kinds)
save_legacy("kinds-protocol-4.pt", kinds, pickle_protocol=4)
with zipfile.ZipFile(FOLDER / "kinds.pt") as stored:
    with zipfile.ZipFile(FOLDER / "kinds-deflated.pt", "w", zipfile.ZIP_DEFLATED) as deflated:
        for entry in stored.namelist():
            deflated.writestr(zipfile.ZipInfo(entry), stored.read(entry), zipfile.ZIP_DEFLATED)
torch.serialization.set_crc32_options(False)
save("kinds-unchecked.pt", kinds)
torch.serialization.set_crc32_options(True)

model = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 2), torch.nn.BatchNorm2d(2))
optimiser = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9)
schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [16, 22])
loss = model(torch.randn(2, 1, 3, 3)).square().mean()
loss.backward()
optimiser.step()
save_expected("model.safetensors", model.state_dict())
checkpoint = {
    "optimizer": optimiser.state_dict(),
    "model": torch.nn.DataParallel(model).state_dict(),
    "lr_scheduler": schedule.state_dict(),
    "args": argparse.Namespace(out=pathlib.PurePosixPath("runs"), device=torch.device("cpu"), dtype=torch.float16),
    "epoch": 3,
    "loss": loss.detach(),
    "best": np.float64(0.5),
    "curve": np.arange(3.0),
    "seen": {2**40, -(2**70)},
    "counts": collections.defaultdict(int, cat=2),
    "codes": torch.arange(3, dtype=torch.int16),
}
save("checkpoint.pt", checkpoint)
save_legacy("checkpoint-legacy.pt", checkpoint)
save("checkpoint-protocol-5.pt", checkpoint, pickle_protocol=5)
nested = {f"model._orig_mod.{name}": value for name, value in model.state_dict().items()}
save_legacy("lightning.pt", {"epoch": 1, "state_dict": nested})
save_legacy("own-key.pt", {"step": 1, "detector": model.state_dict(), "sgd": optimiser.state_dict()})

one = {"weight": torch.ones(1)}
save_legacy("two-models.pt", {"teacher": one, "student": dict(one)})
save_legacy("whole-model.pt", torch.nn.Identity())
save_legacy("repeated.pt", {"weight": torch.ones(1).expand(2**20, 2**20)})
save_legacy("int8.pt", {"weight": torch.ones(1, dtype=torch.int8)})
# What marks a TorchScript archive.
save("script.pt", one)
with zipfile.ZipFile(FOLDER / "script.pt", "a") as script:
    script.writestr(zipfile.ZipInfo("script/constants.pkl"), b"\x80\x02).")
