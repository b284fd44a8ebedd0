#!/usr/bin/env bash
# Each public header compiles alone, strictly and with no implicit padding, with and without GPUM_DISABLE.
set -euo pipefail
cc=$1
cxx=$2
include=$3
vulkan_include=$4
strict=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror -I"$include" -idirafter "$vulkan_include")

for disable in -UGPUM_DISABLE -DGPUM_DISABLE; do
    for header in gpumetrics.h vulkan.h opengl.h cuda.h level_zero.h source.h; do
        "$cc" -std=c99 -Wpadded "${strict[@]}" $disable -xc - <<<"#include <gpumetrics/$header>"
        "$cxx" -std=c++11 "${strict[@]}" $disable -xc++ - <<<"#include <gpumetrics/$header>"
    done
    "$cc" -std=c99 -Wshadow "${strict[@]}" $disable "$(dirname "$0")/../timeline/macros.c"
    for exceptions in -fexceptions -fno-exceptions; do
        "$cxx" -std=c++17 $exceptions -Wshadow "${strict[@]}" $disable -xc++ - <<<$'#include <gpumetrics/vulkan.hpp>\n#include <gpumetrics/opengl.hpp>\n#include <gpumetrics/cuda.hpp>\n#include <gpumetrics/level_zero.hpp>\nvoid zones() {\nGPUM_ZONE("a"); GPUM_FUNCTION_ZONE();\n}'
    done
done

# The core header brings in no other SDK.
if "$cc" -M -I"$include" -xc - <<<"#include <gpumetrics/gpumetrics.h>" | grep vulkan; then exit 1; fi
