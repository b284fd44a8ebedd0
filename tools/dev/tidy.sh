#!/usr/bin/env bash
# Usage: tidy.sh CLANG_VERSION BUILD_FOLDER FILE... Runs clang-tidy with the standard headers precompiled, so that no file parses them again.
set -euo pipefail
work=$(realpath "$2")
export clang=$1 work
shift 2

printf '#include <%s>\n' algorithm array atomic chrono condition_variable deque filesystem functional iostream map memory \
    mutex numeric optional random ranges set span sstream string thread unordered_map vector >"$work/standard.hpp"
printf '#include %s\n' '"standard.hpp"' '<catch2/catch.hpp>' >"$work/catch.hpp"
for header in standard catch; do
    "clang++-$clang" -std=c++23 -O0 -fPIC -fpch-instantiate-templates -xc++-header "$work/$header.hpp" -o "$work/$header.pch"
done

tidy() {
    local header=standard options=()
    if [[ $1 == *_test.cpp ]]; then header=catch; fi
    if [[ $1 == *.cpp ]]; then options=(--extra-arg={-O0,-fPIC,-fexceptions,-include-pch,"$work/$header.pch"}); fi
    "clang-tidy-$clang" -p "$work" --quiet "${options[@]}" "$1"
}
export -f tidy
# shellcheck disable=SC2016
printf '%s\0' "$@" | xargs -0 -n 1 -P "$(nproc)" bash -c 'tidy "$0"' 2> >(grep -v ' generated\.$' >&2)
