#!/usr/bin/env bash
# The overlay example shows the scene's known counts, and draws itself into the picture.
set -euo pipefail
picture=$(mktemp)
trap 'rm -f "$picture"' EXIT
output=$("$1" "$picture" | tr -d '|')
echo "$output"
expect() { grep -qE "$1" <<<"$output" || { echo "Expected: $1" >&2 && exit 1; }; }

time='[0-9.]+ [mu]s'
expect "busy +$time +span +$time"
expect "sky +$time +$time +$time +1 +[a-z0-9 ]+ 3 +288000"
expect "frame +$time .* not_collected"
expect "hills +$time +$time +$time +3 +[a-z0-9 ]+ 9 +[0-9]+"
# Its own pixels, as the GPU counted them.
expect "overlay +$time +$time +$time +1 +[a-z0-9 ]+ [0-9]{4,} +[0-9]{5,}"
# A PNG of 800 by 360.
[[ $(od -An -tx1 -j 12 -N 12 "$picture") == ' 49 48 44 52 00 00 03 20 00 00 01 68' ]]
