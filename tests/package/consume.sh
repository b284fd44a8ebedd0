#!/usr/bin/env bash
# Usage: consume.sh PREFIX. A C99 program outside the checkout builds against it, through CMake and through pkg-config.
set -euo pipefail
prefix=$1
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$here/../../examples/catalog.c" "$here/consumer/CMakeLists.txt" "$work"
cd "$work"
expected='simulated:shader.active_cycles?normalize=utilization = 50 percent'

cmake -S . -B build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build build >/dev/null
[[ $(build/catalog) == *"$expected" ]]

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name gpumetrics.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs gpumetrics)
cc -std=c99 -pedantic-errors catalog.c "${flags[@]}" -o catalog
[[ $(LD_LIBRARY_PATH=$(pkg-config --variable=libdir gpumetrics) ./catalog) == *"$expected" ]]
