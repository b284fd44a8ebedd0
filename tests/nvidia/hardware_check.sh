#!/usr/bin/env bash
# The packed hardware check runs from another folder, passes on doubles and software drivers, and can fail.
set -euo pipefail
build=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$(dirname "$0")/../hardware/pack.sh" "$build" "$work/packed"
expect() { grep -qE "$1" <<<"$output" || { echo "Expected $1 in: $output" >&2 && exit 1; }; }
nvidia_smi_says() { printf '#!/bin/sh\necho "%s"\n' "$1" >"$work/nvidia-smi" && chmod +x "$work/nvidia-smi"; }
export PATH=$work:$PATH

output=$("$build/bin/example_cuda")
expect 'sm__ctas_launched +1000 cta +valid'

nvidia_smi_says '81920, 3072, 41, 120.5, 2619'
output=$("$work/packed/check.sh" "$work/out")
for source in nvidia.nvml nvidia.range nvidia.pm nvidia.activity; do expect "^$source +passed"; done
expect '^drm +not run +disabled'
output=$(tar -tzf "$work/out/recordings.tar.gz")
for file in GH100-range-1-pass.data GH100-pm-1-pass.txt nvidia.nvml.jsonl; do expect "$file"; done

output=$(GPUMETRICS_DISABLE=drm,nvidia "$work/packed/check.sh" "$work/out")
for source in vulkan opengl; do expect "^$source +passed .* on llvmpipe"; done

nvidia_smi_says '40960, 3072, 41, 120.5, 2619'
if output=$(GPUMETRICS_DISABLE=drm,nvidia.pm,nvidia.range,nvidia.activity "$work/packed/check.sh" "$work/out" 2>&1); then exit 1; fi
expect '^nvidia.nvml +FAILED'
