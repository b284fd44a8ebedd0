#!/usr/bin/env bash
# The library exports the committed list and nothing else, and needs only the C runtime.
set -euo pipefail
library=$1
source_dir=$2
export LC_ALL=C

nm --dynamic --defined-only --format=posix "$library" | cut -d' ' -f1 | sort | diff "$source_dir/src/capi/exports.txt" -

headers=("$source_dir"/include/gpumetrics/*.h)
sed -nE 's/^GPUM_API .*(gpum_\w+)\(.*/\1/p' "${headers[@]}" | sort | diff "$source_dir/src/capi/exports.txt" -
# GPUM_DISABLE covers every function.
sed -nE 's/^#define (gpum_\w+)\(.*/\1/p' "${headers[@]}" | sort | diff "$source_dir/src/capi/exports.txt" -

dynamic=$(readelf --dynamic "$library")
grep -qF 'soname: [libgpumetrics.so.1]' <<<"$dynamic"
guests=("${library%/*}"/libgpumetrics_{gl_observer,gl_preload,vulkan_layer}.so)
if readelf --dynamic "$library" "${guests[@]}" | grep NEEDED | grep -vE '\[(libc|libdl|libm|libgcc_s|libgpumetrics|ld-linux[^.]*)\.so'; then
    echo "What is loaded into a program needs more than the C runtime" >&2
    exit 1
fi
if nm --dynamic --defined-only "${guests[@]}" | grep -E ' (_Z|__cxa)'; then
    echo "C++ symbols are exported, and could replace the program's" >&2
    exit 1
fi
