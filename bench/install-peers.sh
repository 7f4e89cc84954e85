#!/usr/bin/env bash
# Installs the benchmark's peers into .venv, unless it already has these releases.
set -euo pipefail
cd "$(dirname "$0")/.."

cmp --silent bench/requirements.txt .venv/requirements.txt && exit
echo "Installing PyTorch into .venv, which takes several gigabytes. DET_BENCH_PYTHON can name your own interpreter."
python3 -m venv .venv
.venv/bin/python -m pip install --quiet --no-compile --requirement bench/requirements.txt
cp bench/requirements.txt .venv/requirements.txt
