#!/usr/bin/env bash
# Usage: consumer.sh COMMAND... Builds the scenario as a project outside the checkout that depends on the crate by git
# URL, and so on the static library. Then it runs COMMAND with that program as the last argument.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset CARGO_TARGET_DIR GPUMETRICS_LIB_DIR LD_LIBRARY_PATH
export CMAKE_GENERATOR=Ninja CMAKE_{C,CXX}_COMPILER_LAUNCHER="$root/tools/dev/shared_ccache.sh"

# A repository of its own, so that changes which are not yet committed are tested too.
git init --quiet --bare "$work/gpumetrics.git"
snapshot=(git -C "$root" --git-dir "$work/gpumetrics.git" --work-tree "$root" -c user.name=test -c user.email=test@invalid)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --no-gpg-sign --no-verify --message snapshot

mkdir -p "$work/consumer/src"
cd "$work/consumer"
cp "$root/bindings/rust/gpumetrics/examples/scenario.rs" src/main.rs
cat >Cargo.toml <<END
[package]
name = "consumer"
edition = "2024"

[dependencies]
gpumetrics = { git = "file://$work/gpumetrics.git" }
END
CARGO_HOME=$work/cargo cargo build --quiet
if readelf --dynamic target/debug/consumer | grep libgpumetrics; then exit 1; fi
"$@" "$PWD/target/debug/consumer"
