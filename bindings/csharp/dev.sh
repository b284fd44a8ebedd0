#!/usr/bin/env bash
# Usage: dev.sh generate|test|lint|pack|bench. It takes the built library from GPUM_BUILD_DIR.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$(realpath -m "${GPUM_BUILD_DIR:-$root/build/default}")
out=$root/build/csharp
cd "$root/bindings/csharp"

# shellcheck source=tools/dev/install.sh
source "$root/tools/dev/install.sh"

python_tools=(libclang==18.1.1 mypy==2.5.0 ruff==0.17.9 types-clang==0.14.3)
python_bin=$tools_dir/csharp-generator/bin

# The SDK stays off the network and out of the home folder, and leaves no server running.
export DOTNET_ROOT=$tools_dir/dotnet/lib/dotnet DOTNET_CLI_HOME=$out/home NUGET_PACKAGES=$out/home/packages
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=1
export DOTNET_GENERATE_ASPNET_CERTIFICATE=false DOTNET_ADD_GLOBAL_TOOLS_TO_PATH=false NUGET_CERT_REVOCATION_MODE=offline
export DOTNET_NOLOGO=1 DOTNET_EnableDiagnostics=0 DOTNET_LTTNG=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
export DOTNET_CLI_USE_MSBUILD_SERVER=0 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
export MONO_PATH=$tools_dir/mono-facade
PATH=$DOTNET_ROOT:$PATH

install_dotnet() {
    install_conda dotnet dotnet-sdk=10.0.401
    # That SDK would fetch the .NET Standard 2.1 reference pack from a NuGet feed. Earlier ones carry it.
    local pack=packs/NETStandard.Library.Ref
    [[ ! -d $DOTNET_ROOT/$pack ]] || return 0
    install_conda dotnet-standard --no-deps dotnet-sdk=8.0.408
    ln -sfn "$tools_dir/dotnet-standard/lib/dotnet/$pack" "$DOTNET_ROOT/$pack"
}

install_mono() {
    install_packages mono-runtime libmono-system-core4.0-cil
    # The rest of mono-devel would bring well over a hundred packages.
    unpack_debian mono-devel mono-facade usr/lib/mono/4.5/Facades/netstandard.dll
}

install_python_tools() {
    install_packages libvulkan-dev
    local prefix=${python_bin%/bin} wanted
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 15))' || fail "This needs Python 3.15 as python3."
    wanted="$(python3 --version) ${python_tools[*]}"
    [[ $(cat "$prefix/.installed" 2>/dev/null) != "$wanted" ]] || return 0
    echo "Installing into $prefix: ${python_tools[*]}" >&2
    python3 -m venv --clear "$prefix"
    "$python_bin/pip" install --quiet --disable-pip-version-check --no-compile "${python_tools[@]}" >&2
    echo "$wanted" >"$prefix/.installed"
}

require_built() { [[ -e $build_dir/$1 ]] || fail "$build_dir has no $1. Build it, or set GPUM_BUILD_DIR."; }

# Prints the command's output only if it fails.
quietly() {
    local log
    log=$("$@" 2>&1) || { echo "$log" >&2 && return 1; }
}

msbuild() { quietly dotnet "$@" --configuration Release --verbosity quiet -maxCpuCount:1; }

# run_on dotnet|mono PROGRAM [ARGUMENT...]
run_on() {
    local runtime=(mono --debug)
    if [[ $1 == dotnet ]]; then runtime=(dotnet exec --runtimeconfig "$PWD/runtimeconfig.json"); fi
    LD_LIBRARY_PATH=$build_dir/lib:$out/native timeout -s KILL 120 "${runtime[@]}" "$out/bin/$2/release/$2.dll" "${@:3}"
}

compile_shader() {
    mkdir -p "$out/native"
    glslangValidator --quiet -V --vn shader -o "$out/native/shader.h" tests/native/one_thread.comp
}

generate_into() {
    install_python_tools
    "$python_bin/python" generator/generate.py "$root/include" "$1"
}

command_generate() { generate_into src/Generated; }

command_pack() {
    install_dotnet
    require_built lib/libgpumetrics.so
    install -D --strip "$build_dir/lib/libgpumetrics.so" "$out/stripped/libgpumetrics.so"
    rm -rf "$out/package"
    msbuild pack src -p:RunAnalyzers=false -p:NativeLibrary="$out/stripped/libgpumetrics.so"
    ls "$out"/package/release/*.nupkg
}

# As a user would: outside the checkout, with only the package.
test_package() {
    command_pack >/dev/null
    project=$(mktemp -d)
    trap 'rm -rf "$project"' EXIT
    cp example/* nuget.config "$project"
    (
        cd "$project"
        unset LD_LIBRARY_PATH
        NUGET_PACKAGES=$project/packages
        quietly dotnet add Example.csproj package GpuMetrics --source "$out/package/release"
        msbuild build
        timeout -s KILL 60 dotnet bin/Release/net10.0/Example.dll | diff -u expected.txt -
    )
    echo "A project outside the checkout ran on the package."
}

command_test() {
    install_dotnet
    install_mono
    install_packages binutils glslang-tools libegl1 libegl-mesa0 libgl1-mesa-dri libvulkan-dev mesa-vulkan-drivers
    require_built bin/scenario
    compile_shader
    cc -std=c23 -Wall -Wextra -Werror -shared -fPIC -I "$out/native" tests/native/vulkan_device.c -lvulkan -o "$out/native/libvulkan_device.so"
    msbuild build tests -p:RunAnalyzers=false
    # Mesa complains on stderr if this is not set.
    export XDG_RUNTIME_DIR=${XDG_RUNTIME_DIR:-$out}
    export -f run_on
    export build_dir out
    for runtime in dotnet mono; do
        echo "On $runtime:"
        # With W^X, .NET keeps its code in shared memory, where the child of a fork could overwrite the parent's.
        DOTNET_EnableWriteXorExecute=0 run_on "$runtime" Tests test "$root" "$@"
        run_on "$runtime" Tests abandon
        "$root/tests/bindings/compare.sh" "$build_dir/bin/scenario" bash -c 'run_on "$@"' - "$runtime" Tests
    done
    test_package
}

command_lint() {
    install_dotnet
    install_packages "clang-tidy-$clang" glslang-tools
    compile_shader
    "clang-tidy-$clang" --quiet tests/native/vulkan_device.c -- -std=c23 -isystem "$out/native" 2> >(grep -v ' generated\.$' >&2)
    rm -rf "$out/generated"
    generate_into "$out/generated"
    diff -ru src/Generated "$out/generated" || fail "The C# declarations are stale. Run bindings/csharp/dev.sh generate."
    "$python_bin/ruff" check --quiet --no-cache generator
    "$python_bin/ruff" format --quiet --no-cache --diff generator
    "$python_bin/mypy" --strict --no-error-summary --cache-dir "$out/mypy" generator/generate.py
    if grep -rnE --include '*.cs' --exclude-dir Generated '^.{121}' .; then fail "Those lines are over 120 columns."; fi
    dotnet format whitespace --folder --verify-no-changes
    # Apart from the tests' build, which would otherwise count as up to date.
    for project in tests bench; do msbuild build "$project" -p:ArtifactsPath="$out/lint"; done
    echo "C# lint passed."
}

command_bench() {
    install_dotnet
    install_mono
    require_built lib/libbindings_reference.so
    msbuild build bench -p:RunAnalyzers=false
    run_on "${GPUM_CSHARP_RUNTIME:-dotnet}" Bench "$@"
}

case ${1:-} in
generate | test | lint | pack | bench) "command_$1" "${@:2}" ;;
*) fail "Usage: bindings/csharp/dev.sh generate|test|lint|pack|bench [--format json]" ;;
esac
