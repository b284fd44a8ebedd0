#!/usr/bin/env bash
# The archive works wherever it is unpacked.
set -euo pipefail
build_dir=$1
source_dir=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$work"
cmake --install "$build_dir" --prefix "$work/installed" >/dev/null
cpack --config "$build_dir/CPackConfig.cmake" -B archive >/dev/null
mkdir prefix
tar -xzf archive/gpumetrics-*.tar.gz -C prefix --strip-components 1
"$source_dir/tests/package/consume.sh" "$work/prefix"

# The archive is what is installed, and the libraries that the command needs beyond the runtimes.
[[ $(diff <(cd installed && find . ! -type d | sort) <(cd prefix && find . ! -type d ! -path './lib*/gpumetrics/lib*' | sort)) == "" ]]
[[ $(ldd prefix/bin/gpumetrics | grep '=>' | grep -vE "$work/prefix|lib(c|dl|gcc_s|m|stdc\+\+|z)\.so") == "" ]]

# The command and the loader find the layer and the preload library, even at a path that LD_PRELOAD cannot hold.
vulkan=("$build_dir/bin/vulkan_subject" '[1' fill ']' submit)
cp -r "$work/prefix" "$work/a b"
[[ $("$work/a b/bin/gpumetrics" run -o a.gpum -- "${vulkan[@]}" 2>&1) == *"2 frames are in"* ]]
[[ $("$work/a b/bin/gpumetrics" run -o a.gpum -- "$build_dir/bin/gl_subject" d1 swap 2>&1) == *"1 frame is in"* ]]
VK_ADD_LAYER_PATH=$work/prefix/share/vulkan/explicit_layer.d VK_INSTANCE_LAYERS=VK_LAYER_GPUMETRICS_capture "${vulkan[@]}" >/dev/null
[[ -s vulkan_subject.gpum ]]

version=$(pkg-config --modversion "$(find prefix -name gpumetrics.pc)")
[[ $(installed/bin/gpumetrics --version) == "gpumetrics $version" ]]
grep -qF "\"version\": \"$version\"" "$source_dir/vcpkg.json"
