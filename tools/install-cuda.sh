#!/usr/bin/env bash
# Installs the pinned CUDA compiler, compute-sanitizer and cuobjdump from NVIDIA's wheels. It needs pip, and no GPU.
# Usage: install-cuda.sh [FOLDER]    The build finds the default folder by itself.
set -euo pipefail

folder=${1:-$(cd "$(dirname "$0")/.." && pwd)/.cache/cuda}
wheels=(
  nvidia-cuda-nvcc==13.0.88
  nvidia-cuda-crt==13.0.88
  nvidia-nvvm==13.0.88
  nvidia-cuda-runtime==13.0.96
  nvidia-cuda-cccl==13.0.85
  nvidia-cuda-sanitizer-api==13.0.85
  nvidia-cuda-cuobjdump==13.2.51
)
toolkit=$folder/nvidia/cu13

if [[ ! -f $folder/wheels.txt || $(<"$folder/wheels.txt") != "${wheels[*]}" ]]; then
  python3 -m pip install --quiet --no-deps --only-binary :all: --upgrade --target "$folder" "${wheels[@]}" >&2
  # compute-sanitizer looks for its libraries beside itself.
  ln -sfr "$toolkit"/lib/lib{Interceptor,TreeLauncher,sanitizer}*.so "$toolkit/bin"
  echo "${wheels[*]}" >"$folder/wheels.txt"
fi
echo "$toolkit/bin/nvcc"
