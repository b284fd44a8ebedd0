#!/usr/bin/env bash
# Usage: compare.sh C_SCENARIO COMMAND... Both scenarios print the same, and each reads the other's capture.
set -euo pipefail
reference=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$reference" write "$work/c.gpum" >"$work/written"
"$@" write "$work/theirs é.gpum" | diff -u "$work/written" -
{ echo 'build 42 β' && grep -E '^(sampler|session|event) ' "$work/written"; } >"$work/read"
"$reference" read "$work/theirs é.gpum" | diff -u "$work/read" -
"$@" read "$work/c.gpum" | diff -u "$work/read" -
echo "The scenario's $(wc -l <"$work/written") lines match C's."
