#!/usr/bin/env bash
# Builds and runs the kernel tests on every CPU path.
# Usage: run.sh [--sanitize] [ctest options]
set -euo pipefail

native=$(cd "$(dirname "$0")/.." && pwd)
build=$native/build-tests
sanitize=OFF
if [[ ${1:-} == --sanitize ]]; then
  build=$native/build-sanitize
  sanitize=ON
  shift
fi

paths="neon;neon16;portable"
if [[ $(uname -m) == x86_64 ]]; then paths="avx512;avx2;portable;wide"; fi
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)}

cmake -S "$native" -B "$build" -DDET_TESTS=ON -DDET_SANITIZE=$sanitize -DDET_CPU_PATHS="$paths"
cmake --build "$build" --parallel "$jobs"
ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
