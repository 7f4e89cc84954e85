#!/usr/bin/env bash
# From two data sets to a count in a video, with det's commands alone. The sets may have different formats.
# Usage: bash examples/workflow/run.sh FIRST SECOND OLD=NEW VIDEO X,Y,X,Y OUT [flags for det train]
# OLD=NEW renames a class that the sets spell differently, and X,Y,X,Y are the ends of the line, in pixels.
set -euo pipefail
first=$1 second=$2 rename=$3 video=$4 line=$5 out=$6
shift 6
det() { node "$(dirname "$0")/../../apps/cli/bin/det.js" "$@"; }
model=$out/run/best.safetensors

det data check "$first" "$second" --rename-classes "$rename"
det train --data "$first" --data "$second" --rename-classes "$rename" --out "$out/run" "$@"
det data review "$first" "$second" --rename-classes "$rename" --model "$model" --out "$out/review"
det detect "$video" --model "$model" --line "gate=$line" --csv "$out/tracks.csv" --out "$out/drawn"
