#!/usr/bin/env bash
# A C project builds the library as part of itself, static and shared, and uses an installed static one.
set -euo pipefail
build_dir=$1
source_dir=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CMAKE_C_COMPILER_LAUNCHER=$source_dir/tools/dev/shared_ccache.sh CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release
export CMAKE_CXX_COMPILER_LAUNCHER=$CMAKE_C_COMPILER_LAUNCHER

# embed FOLDER CMAKE_OPTION...
embed() {
    cmake -S "$source_dir/tests/package/embedder" -B "$1" -DCHECKOUT="$source_dir" "${@:2}" >/dev/null
    cmake --build "$1" >/dev/null
    "$source_dir/tests/bindings/compare.sh" "$build_dir/bin/scenario" "$1/scenario"
}

embed shared -DBUILD_SHARED_LIBS=ON
[[ $(ldd shared/scenario) == *"$work/shared/gpumetrics/lib/libgpumetrics.so.1"* ]]
cmake --install shared --prefix theirs >/dev/null
[[ $(find theirs -type f) == theirs/bin/scenario ]]

embed static -DUSE_FETCH_CONTENT=ON -DGPUM_INSTALL=ON
[[ $(ldd static/scenario) != *gpumetrics* ]]
cmake --install static --prefix prefix >/dev/null
find prefix -name libgpumetrics.a -exec nm --extern-only --defined-only --format=just-symbols {} + | LC_ALL=C sort |
    diff "$source_dir/src/capi/exports.txt" -
"$source_dir/tests/package/consume.sh" "$work/prefix"
