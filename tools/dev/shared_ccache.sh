#!/usr/bin/env bash
# A compiler launcher for one-off builds of any copy of this project, such as pip's and cargo's. ccache knows a file by
# its path from the working folder, so this compiles from as deep as build/default, and takes that build's objects.
set -euo pipefail
arguments=()
root=
for argument in "$@"; do
    if [[ $argument == -I*/include && -d ${argument#-I}/gpumetrics && -d ${argument#-I}/../tests/package ]]; then
        root=$(realpath "${argument#-I}/..")
    fi
    if [[ $argument != /* && (${previous:-} == -o || ${previous:-} == -MF) ]]; then argument=$PWD/$argument; fi
    arguments+=("$argument")
    previous=$argument
done
[[ -n $root ]] || exec "$@"
cd "$root/tests/package"
CCACHE_BASEDIR=$root CCACHE_IGNOREOPTIONS=-Werror exec ccache "${arguments[@]}"
