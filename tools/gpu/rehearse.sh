#!/usr/bin/env bash
# Runs the packed bundle against the emulation, at tiny sizes. `pnpm test:cuda` and `pnpm gpu:bundle` come first.
# With --families, it compares every family with the CPU instead, which takes minutes.
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tar -C "$work" -xf .cache/det-gpu.tar.xz

plugin=$PWD/native/build-cuda/cuda/det_cuda_emulated.so
sanitizer="$("${CXX:-c++}" -print-file-name=libasan.so) $("${CXX:-c++}" -print-file-name=libstdc++.so)"
run=(env LD_PRELOAD="$sanitizer" ASAN_OPTIONS=detect_leaks=0 DET_CUDA_PLUGIN="$plugin" DET_NCCL="$plugin"
  DET_BENCH_PYTHON="${DET_BENCH_PYTHON:-false}" TMPDIR="$work" "$work/det-gpu/run.sh" --tiny)

if [[ ${1:-} == --families ]]; then
  "${run[@]}" "$work/families" parity --seconds 3600
  exit
fi

fail() {
  echo "$1" >&2
  exit 1
}

# The folder must hold a few plain files, and a row that passed with its log.
expect() {
  local files
  files=$(find "$1" -mindepth 1 -printf '%y %P\n')
  (($(wc -l <<<"$files") <= 8)) || fail "More than 8 files: $files"
  if grep -vE '^f [A-Za-z0-9._-]+$' <<<"$files"; then fail 'That is not a plain file with a plain name.'; fi
  grep -q "^| $2 | passed" "$1/results.md" || fail "The row '$2' is missing."
  [[ $(tar -xzOf "$1/logs.tar.gz" "./$2.log") ]] || fail "The log of '$2' is missing."
}

echo '== The stages, but for the sanitizers, which need a card'
"${run[@]}" "$work/whole" kernels self-check profiles parity peers training --model fcos
expect "$work/whole" training

echo '== A run that is killed keeps its rows'
"${run[@]}" "$work/killed" kernels self-check parity --seconds 120 &
running=$!
until grep -qs '^| self-check |' "$work/killed/results.md"; do
  kill -0 $running
  sleep 0.1
done
kill -KILL $running
wait $running && fail 'The run ended before it was killed.'
expect "$work/killed" self-check

echo '== Without a card'
status=0
DET_EMULATED_GPU=no-card "${run[@]}" "$work/none" || status=$?
((status == 2)) || fail "Expected the status 2, not $status."
