#!/usr/bin/env bash
# Installs the benchmark's peers into .cache/bench, unless it already has these releases.
set -euo pipefail
cd "$(dirname "$0")/.."
peers=.cache/bench
onnxruntime=1.31.1
ultralytics=8.4.190

if ! cmp --silent bench/requirements.txt $peers/requirements.txt; then
  echo "Installing PyTorch, OpenVINO and OpenCV into $peers, which takes several gigabytes."
  python3 -m venv $peers/python
  $peers/python/bin/python -m pip install --quiet --requirement bench/requirements.txt
  # Its own list of requirements would replace the OpenCV above.
  $peers/python/bin/python -m pip install --quiet --no-deps ultralytics==$ultralytics
  # OpenVINO works without it, and then reports to nobody.
  $peers/python/bin/python -m pip uninstall --quiet --yes openvino-telemetry
  cp bench/requirements.txt $peers/requirements.txt
fi
# Its install script would only add the libraries for CUDA.
npm ls --prefix $peers onnxruntime-node@$onnxruntime >/dev/null 2>&1 ||
  npm install --prefix $peers --ignore-scripts --silent onnxruntime-node@$onnxruntime
