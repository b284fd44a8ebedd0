#!/usr/bin/env bash
# The library exports the committed list and nothing else, and needs only the C and C++ runtimes.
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
if grep NEEDED <<<"$dynamic" | grep -vE '\[(libc|libm|libgcc_s|libstdc\+\+|ld-linux[^.]*)\.so'; then
    echo "The library needs more than the runtimes" >&2
    exit 1
fi
