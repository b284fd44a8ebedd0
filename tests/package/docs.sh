#!/usr/bin/env bash
# Every line of C and C++ in the manual is in an example that the tests build and run, and every link leads somewhere.
set -euo pipefail
cd "$1"
examples=$(find examples -name '*.c' -o -name '*.cpp' | sort | xargs cat | tr -d '[:space:]')
status=0

for page in README.md docs/*.md; do
    # shellcheck disable=SC2016
    while IFS= read -r line; do
        code=$(tr -d '[:space:]' <<<"${line%%//*}")
        if [[ $code != ... && $examples != *"${code%;}"* ]]; then echo "$page: in no example: $line" && status=1; fi
    done < <(sed -nE '/^```(c|cpp)$/,/^```$/{/^```/!p}' "$page")

    while read -r link; do
        if [[ ! -e $(dirname "$page")/$link ]]; then echo "$page: no such file: $link" && status=1; fi
    done < <(grep -oP '\]\(\K[^)#:]+(?=[)#])' "$page")
done
exit "$status"
