#!/usr/bin/env bash
# The example's samples per frame equal what apitrace counts when it replays the same program.
set -euo pipefail
example=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

ours=$("$example" | awk '/^[^ ]/ { is_frame = $1 == "frame," } is_frame && $1 == "pipeline.samples_passed" { print $2 }')

# Without the library's queries, which apitrace's own would collide with.
GPUMETRICS_DISABLE=opengl apitrace trace --api egl --output "$work/trace" "$example" >/dev/null 2>&1
# Its last frame is whatever follows the last swap.
theirs=$(WAFFLE_PLATFORM=surfaceless_egl eglretrace --headless --benchmark --pframes='opengl: Pixels Drawn' "$work/trace" |
    awk '$1 == "frame" { print $2 }' | head -n 3)

echo "gpumetrics: ${ours//$'\n'/ }; apitrace: ${theirs//$'\n'/ }"
[[ $ours == "$theirs" && $ours == $'4596\n9192\n13788' ]]
