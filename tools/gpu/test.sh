#!/usr/bin/env bash
# Checks the CUDA back end without a GPU. The packages must be built. native/README.md describes each check.
set -euo pipefail
cd "$(dirname "$0")/../.."

bash tools/gpu/build.sh det_cuda det_tests det_cuda_{emulated,missing_barrier,index_slip,counted} \
  det_{counter_test,list_products}
plugins=$PWD/native/build-cuda/cuda
tests=native/build-cuda/tests/det_tests

# The self-check's verdicts stay out of the user's cache.
DET_CACHE=$(mktemp -d)
export DET_CACHE
trap 'rm -r "$DET_CACHE"' EXIT

# Only the plug-in is built with the address sanitizer, whose library must come first in the process.
sanitizer="$("${CXX:-c++}" -print-file-name=libasan.so) $("${CXX:-c++}" -print-file-name=libstdc++.so)"
with() {
  local plugin=$plugins/det_cuda_$1.so
  # An emulated plug-in is its own NCCL too.
  LD_PRELOAD=$sanitizer ASAN_OPTIONS=detect_leaks=0 DET_CUDA_PLUGIN=$plugin DET_NCCL=$plugin "${@:2}"
}

# Runs a command that must fail, and must say why in words that match a pattern.
refused() {
  local output
  if output=$("${@:2}" 2>&1) || ! grep -qE "$1" <<<"$output"; then
    printf '%s\n' "$output" "Expected a failure with '$1' from: ${*:2}" >&2
    exit 1
  fi
  echo "Refused as expected: $(grep -m1 -oE "$1.*" <<<"$output")"
}

echo '== Stack frames, occupancy and instruction counts'
node tools/gpu/resources.mjs

echo '== Memory accesses in training steps'
"$plugins/det_counter_test" --gtest_brief=1
node tools/gpu/traffic.mjs
# Older cards have other tiles, and no wide atomics.
DET_CUDA_PATH=ampere node tools/gpu/traffic.mjs mask-rcnn-resnet18-fpn

echo '== The kernel tests under emulation'
shards=$(nproc)
# The first is sized for a real card, and Cuda.LargeTiles does the same on this one. A GPU has no thread count.
tooSlow='Cuda.ManyBlocks*:Convolution.ThreadsChangeNoBit*'
for ((shard = 0; shard < shards; ++shard)); do
  GTEST_TOTAL_SHARDS=$shards GTEST_SHARD_INDEX=$shard with emulated $tests --gtest_brief=1 --gtest_filter="-$tooSlow" &
  running+=($!)
done
for job in "${running[@]}"; do wait "$job"; done
DET_CUDA_PATH=ampere with emulated $tests --gtest_brief=1 --gtest_filter='Cuda.Tiles*:Cuda.Splits*:Cuda.LargeTiles*'

echo '== Planted faults'
for fault in missing_barrier index_slip; do
  refused 'FAILED|AddressSanitizer: ' with $fault $tests --gtest_filter='Cuda.TilesOfFewChannels*'
done

echo '== The choice of device'
import="import { resolveTarget } from './packages/core/dist/index.js';"
choose=(node --input-type=module -e "$import if (resolveTarget().device === 'cpu') resolveTarget({ device: 'cuda' })")
refused 'The GPU and the CPU disagree' with missing_barrier "${choose[@]}"
DET_EMULATED_GPU=no-driver refused 'No NVIDIA driver' with emulated "${choose[@]}"
DET_EMULATED_GPU=old-driver refused 'driver is for CUDA 12.4. Update' with emulated "${choose[@]}"
DET_EMULATED_GPU=no-card refused 'driver sees no GPU' with emulated "${choose[@]}"
DET_EMULATED_GPU=old-card refused 'compute capability 7.5. Use' with emulated "${choose[@]}"
refused 'plug-in did not load' with absent "${choose[@]}"

echo '== The self-check refuses a card that spoils any one kernel'
vitest=(node node_modules/vitest/vitest.mjs run)
spoiling=packages/core/src/compiler/self-check.test.ts
with emulated "${vitest[@]}" --reporter=verbose $spoiling

echo '== A training step of a tiny Faster R-CNN'
with emulated node tools/gpu/parity.mjs faster-rcnn-resnet18-fpn '{"size": 64, "config": {"stemChannels": 8,
  "channels": 16, "headWidth": 32, "proposals": 40, "trainingProposals": 60, "sampledRegions": 16}}'

echo '== The tests of the compiler and the ops, which take the GPU where there is one'
with emulated "${vitest[@]}" $(find packages/core/src/{compiler,ops} -name '*.test.ts' ! -path $spoiling)
