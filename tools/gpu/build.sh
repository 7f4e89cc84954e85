#!/usr/bin/env bash
# Builds targets in native/build-cuda, with the pinned compiler and for every supported card.
set -euo pipefail
cd "$(dirname "$0")/../.."

nvcc=${DET_NVCC:-$(bash tools/install-cuda.sh)}
cmake -S native -B native/build-cuda -DDET_TESTS=ON -DDET_CPU_PATHS=avx2 -DDET_NVCC="$nvcc" \
  -DDET_CUDA_ARCHITECTURES="${DET_CUDA_ARCHITECTURES:-}" --log-level=WARNING
cmake --build native/build-cuda --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
