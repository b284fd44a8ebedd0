#!/usr/bin/env bash
# A C99 program outside the checkout builds against the installed package, through CMake and through pkg-config.
set -euo pipefail
build_dir=$1
source_dir=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$build_dir" --prefix "$work/elsewhere" >/dev/null
mv "$work/elsewhere" "$work/prefix"
mkdir "$work/user"
cp "$source_dir/examples/catalog.c" "$source_dir/tests/package/consumer/CMakeLists.txt" "$work/user"
cd "$work/user"
expected='simulated:shader.active_cycles?normalize=utilization = 50 percent'

cmake -S . -B build -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build build >/dev/null
[[ $(build/catalog) == *"$expected" ]]

PKG_CONFIG_PATH=$(dirname "$(find "$work/prefix" -name gpumetrics.pc)")
export PKG_CONFIG_PATH
read -ra flags < <(pkg-config --cflags --libs gpumetrics)
cc -std=c99 -pedantic-errors catalog.c "${flags[@]}" -o catalog
[[ $(LD_LIBRARY_PATH=$(pkg-config --variable=libdir gpumetrics) ./catalog) == *"$expected" ]]

# The command and the loader find the layer and the preload library, even at a path that LD_PRELOAD cannot hold.
vulkan=("$build_dir/bin/vulkan_subject" '[1' fill ']' submit)
cp -r "$work/prefix" "$work/a b"
[[ $("$work/a b/bin/gpumetrics" run -o a.gpum -- "${vulkan[@]}" 2>&1) == *"2 frames are in"* ]]
[[ $("$work/a b/bin/gpumetrics" run -o a.gpum -- "$build_dir/bin/gl_subject" d1 swap 2>&1) == *"1 frame is in"* ]]
VK_ADD_LAYER_PATH=$work/prefix/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_GPUMETRICS_capture "${vulkan[@]}" >/dev/null
[[ -s vulkan_subject.gpum ]]

[[ $("$work/prefix/bin/gpumetrics" --version) == "gpumetrics $(pkg-config --modversion gpumetrics)" ]]
