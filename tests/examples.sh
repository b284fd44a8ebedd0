#!/usr/bin/env bash
# The examples run under the validation layer, which prints to stdout, and show the right numbers.
set -euo pipefail
bin=$1
export VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
export VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT

run() {
    output=$("$bin/$1")
    echo "$output"
    if grep -qE 'Validation (Error|Performance)|VUID' <<<"$output"; then exit 1; fi
}
expect() { grep -qE "$1" <<<"$output" || { echo "Expected: $1" >&2 && exit 1; }; }

run example_minimal
expect 'pipeline.samples_passed +4096 samples +valid'

run example_minimal_disabled
[[ $output != *triangle* ]]
if readelf --dynamic "$bin/example_minimal_disabled" | grep gpumetrics; then exit 1; fi

run example_renderer
expect 'a software driver'
for pass in '    shadow' '      terrain' '  compute bloom'; do expect "^$pass +[0-9.]+ +[0-9.]+ "; done
expect '^  post .* 262144$'
if [[ $GPUM_TEST_DRIVER != swiftshader ]]; then
    expect '^    geometry +[0-9.]+ +[0-9.]+ +33792 '
    expect '^frame +[0-9.]+ +[0-9.]+ +67587 +[0-9]+ +16384 '
fi

run example_own_source
expect 'engine:draws +3 draws +valid'
expect 'per_draw +[2-9][.0-9]* ms +valid|per_draw +[0-9]{2,}'

run example_sampler
expect 'simulated:device.power +120.5 W +valid'

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
run example_timeline
expect '^physics took [0-9]{6,} ns'
[[ $("$bin/gpumetrics" export hitch.gpum | grep -c '"type":"zone"') == 6 ]]
