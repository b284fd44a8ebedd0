#!/usr/bin/env bash
# Usage: pack.sh BUILD_FOLDER FOLDER. Gathers check.sh and all that it needs, but for the C runtime.
set -euo pipefail
build=$1
folder=$2
rm -rf "${folder:?}"/{bin,lib}
mkdir -p "$folder"/{bin,lib}
cp "$(dirname "$0")/check.sh" "$folder"
cp "$build"/bin/{gpumetrics,vulkan_test,opengl_test,hardware_test} "$folder/bin"
ldd "$folder"/bin/* | grep -oP '=> \K/\S+' | sort -u | grep -vE '/lib(c|dl|m|gcc_s)\.so' | xargs cp -t "$folder/lib"
strip "$folder"/bin/*
