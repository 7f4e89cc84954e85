#!/usr/bin/env bash
# Packs all that check.mjs needs, Node included, into .cache/det-gpu.tar.xz. The packages must be built.
set -euo pipefail
cd "$(dirname "$0")/../.."

bash tools/gpu/build.sh det_cuda det_tests

archive=.cache/det-gpu.tar.xz
limit=$((58 << 20))
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
bundle=$staging/det-gpu
mkdir -p .cache "$bundle"

# pnpm keeps each dependency in a folder of its own, beside the links to those that it needs.
# onnxruntime, an optional peer of 90 MiB packed, only checks exports.
mapfile -t dependencies < <(pnpm list --filter @det/train... --prod --depth Infinity --parseable |
  grep -o 'node_modules/\.pnpm/[^/]*' | grep -v /onnxruntime- | sort -u)
for folder in "${dependencies[@]}" {native,packages/*}/{package.json,dist} {native,packages/*}/node_modules \
  native/build/Release/det.node native/build-cuda/tests/det_tests bench tools/gpu tools/parity; do
  # The list includes the optional dependencies of other platforms.
  if [[ -e $folder ]]; then cp -a --parents "$folder" "$bundle"; fi
done
cp native/build-cuda/cuda/det_cuda.so "$bundle/native/build/Release"
cp "$(node -p process.execPath)" "$bundle/node"
cat >"$bundle/run.sh" <<'SCRIPT'
#!/bin/sh
# Usage: run.sh FOLDER [STAGE...]
here=$(dirname "$0")
exec "$here/node" "$here/tools/gpu/check.mjs" "$@"
SCRIPT
chmod +x "$bundle/run.sh"

tar -C "$staging" --exclude=__pycache__ -c det-gpu | xz -2 -T0 >"$archive"
size=$(stat -c %s "$archive")
echo "$archive: $((size >> 20)) MiB. On the GPU's machine: tar xf det-gpu.tar.xz && det-gpu/run.sh results"
if ((size >= limit)); then
  echo "The archive must stay under $((limit >> 20)) MiB." >&2
  exit 1
fi
