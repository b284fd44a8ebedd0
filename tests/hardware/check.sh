#!/usr/bin/env bash
# Runs the known-answer tests on every source that can start on the default GPU, and keeps what they saw.
# Usage: check.sh [OUTPUT_FOLDER]. It needs only the bin and lib folders beside it: see pack.sh.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
output=${1:-$here}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$output" "$work/lib" "$work/recordings"
recordings=$work/recordings

# The machine's own loaders know its drivers best, so ours only fill the gaps.
installed=$(PATH=$PATH:/sbin ldconfig -p)
for library in "$here"/lib/*; do
    if [[ $library == */libgpumetrics* || $installed != *"${library##*/} "* ]]; then ln -s "$library" "$work/lib"; fi
done
export LD_LIBRARY_PATH=$work/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$work}
"$here/bin/gpumetrics" --version >/dev/null 2>&1 || ln -sf "$here/lib/libstdc++.so.6" "$work/lib"
export GPUM_TEST_DRIVER=hardware GPUMETRICS_CUPTI_RECORD=$recordings

"$here/bin/gpumetrics" doctor | tee "$recordings/doctor.txt" || exit
sources=$("$here/bin/gpumetrics" doctor --format csv)
if command -v nvidia-smi >/dev/null; then nvidia-smi -q >"$recordings/nvidia-smi.txt"; fi

status=0
checked=0
# check SOURCE PROGRAM ARGUMENT...
check() {
    local source=$1 log=$recordings/$1.log result=passed
    if ! grep -q "^$source,true," <<<"$sources"; then
        printf '%-16s %-8s %s\n' "$source" 'not run' "$(grep "^$source," <<<"$sources" | cut -d, -f3)"
        return
    fi
    checked=$((checked + 1))
    timeout -s KILL 120 "$here/bin/$2" "${@:3}" >"$log" 2>&1 || { result=FAILED && status=1; }
    printf '%-16s %-8s %s %s\n' "$source" "$result" "$(grep -oP '[0-9]+ assertions?|^assertions:.*' "$log" | tail -n 1)" \
        "$(grep -m 1 -oP '^device: \K.*' "$log" | sed 's/^/on /')"
    [[ $result == passed ]] || tail -n 60 "$log" >>"$work/failures"
}

printf '\n%-16s %s\n' source result
check vulkan vulkan_test --filenames-as-tags '[#known_answers_test]~the validation layer*,[#timing_test]'
check opengl opengl_test --filenames-as-tags '[#known_answers_test]'
for source in nvidia.nvml nvidia.range nvidia.pm nvidia.activity drm; do check "$source" hardware_test "[$source]"; done

for source in nvidia.nvml drm; do
    grep -q "^$source,true," <<<"$sources" || continue
    "$here/bin/gpumetrics" sample -m "$source:*" --period 50ms --count 40 >"$recordings/$source.jsonl" 2>>"$recordings/$source.log"
done
if ((checked == 0)); then echo "No source could start, so nothing was checked." >&2 && status=1; fi
if [[ -f $work/failures ]]; then cat "$work/failures" >&2; fi
tar -czf "$output/recordings.tar.gz" -C "$work" recordings && echo "Logs and recordings: $output/recordings.tar.gz"
exit "$status"
