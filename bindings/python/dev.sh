#!/usr/bin/env bash
# Usage: dev.sh generate | test [PYTEST_OPTION...] | lint [--fix] | bench [--format json]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# shellcheck source=tools/dev/install.sh
source tools/dev/install.sh

here=bindings/python
work=$PWD/build/python
venv=$tools_dir/python
python=$venv/bin/python
GPUM_BUILD_DIR=$(realpath -m "${GPUM_BUILD_DIR:-build/default}")
export GPUM_BUILD_DIR PYTHONPYCACHEPREFIX=$work/pycache
unset PYTHONDONTWRITEBYTECODE # Or each process that a test starts would compile NumPy and pandas again.

install_tools() {
    (($# == 0)) || install_packages "$@"
    mkdir -p "$work"
    local wanted
    wanted=$(python3 -c 'import sys; sys.version_info < (3, 15) or print(sys.version)')
    [[ $wanted ]] || fail "This needs Python 3.15 or later as python3."
    wanted+=$(<$here/requirements-dev.txt)
    if [[ $(cat "$venv/.installed" 2>/dev/null) != "$wanted" || ! -x $python ]]; then
        echo "Installing into $venv: $here/requirements-dev.txt" >&2
        python3 -m venv --clear --without-pip "$venv"
        python3 -m pip --python "$python" install --quiet --no-compile --no-deps --root-user-action=ignore \
            --requirement $here/requirements-dev.txt >&2
        echo "$wanted" >"$venv/.installed"
    fi
    c_flags=(-std=c23 -Iinclude -isystem "$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')"
        -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
}

# Lays the package out as the wheel does, around a library that is already built.
stage() {
    local package=$work/site/gpumetrics
    [[ -f $GPUM_BUILD_DIR/lib/$1 ]] || fail "$GPUM_BUILD_DIR has no lib/$1. Build it, or set GPUM_BUILD_DIR."
    rm -rf "$package"
    mkdir -p "$package"
    ln -s "$PWD/$here"/src/gpumetrics/*.py "$GPUM_BUILD_DIR"/{bin,lib} "$package"
    cc "${c_flags[@]}" -Werror -O3 -DNDEBUG -shared -fPIC -fno-plt -fvisibility=hidden $here/native/*.c \
        -L"$package/lib" -lgpumetrics -Wl,-rpath,"$package/lib" -o "$package/_native.so"
    export PYTHONPATH=$work/site
}

command_generate() {
    install_tools
    "$python" $here/tools/generate.py $here/src/gpumetrics/_declarations.py
}

command_test() {
    install_tools "${build_packages[@]}" git libegl-dev libegl-mesa0 libgl-dev libgl1-mesa-dri mesa-vulkan-drivers \
        mesa-utils vulkan-tools xauth xvfb
    stage libgpumetrics.so
    # The wheel's build would say gcc and g++, and so miss what a compiler cache has from CMake's own choice.
    CC=${CC:-cc} CXX=${CXX:-c++} "$python" -m pytest --quiet "$@"
}

command_lint() {
    install_tools "clang-format-$clang" "clang-tidy-$clang" shellcheck
    if [[ $* == --fix ]]; then
        "$venv/bin/ruff" check --silent --fix --exit-zero $here
        "$venv/bin/ruff" format --quiet $here
        "clang-format-$clang" -i $here/native/*
    fi
    "$python" $here/tools/generate.py "$work/_declarations.py" >/dev/null
    cmp -s "$work/_declarations.py" $here/src/gpumetrics/_declarations.py ||
        fail "The declarations are stale. Run $here/dev.sh generate."
    "$venv/bin/ruff" check --quiet $here
    "$venv/bin/ruff" format --quiet --diff $here
    "$python" -m mypy
    shellcheck --external-sources $here/dev.sh
    "clang-format-$clang" --dry-run --Werror $here/native/*
    "clang-tidy-$clang" --quiet --header-filter=/native/ $here/native/*.c -- "${c_flags[@]}" \
        2> >(grep -Ev ' generated\.$| Processing file ' >&2)
}

command_bench() {
    install_tools
    stage libbindings_reference.so
    "$python" $here/tools/bench.py "$@"
}

case ${1:-} in
generate | test | lint | bench) "command_$1" "${@:2}" ;;
*) fail "Usage: $here/dev.sh generate | test | lint [--fix] | bench [--format json]" ;;
esac
