#!/usr/bin/env bash
# A compiler launcher for one-off builds of any copy of this project, such as pip's and cargo's. ccache knows a file by
# its path from the working folder, so this compiles in one that looks like build/default, and takes that build's objects.
set -euo pipefail
root=
for argument in "$@"; do
    if [[ $argument == -I*/include && -d ${argument#-I}/../tests/package ]]; then root=$(realpath "${argument#-I}/.."); fi
done
[[ -n $root ]] || exec "$@"
mkdir -p "$root/build"
folder=$(mktemp -d -p "$root/build")
trap 'rm -rf "$folder"' EXIT

arguments=()
for argument in "$@"; do
    case ${previous:-} in -o | -MF) argument=$(realpath -m "$argument") ;; esac
    if [[ ${previous:-} == -c && $argument =~ /((src|tools|tools/[a-z_]+)/CMakeFiles/[^/]+/Unity/.*) ]]; then
        install -D -p "$argument" "$folder/${BASH_REMATCH[1]}"
        argument=${BASH_REMATCH[1]}
    fi
    arguments+=("$argument")
    previous=$argument
done
cd "$folder"
CCACHE_BASEDIR=$root CCACHE_IGNOREOPTIONS=-Werror CCACHE_SLOPPINESS=include_file_ctime ccache "${arguments[@]}"
