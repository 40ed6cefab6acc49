#!/usr/bin/env bash
# check.sh REASON COMPILER ARGUMENT...: the compiler has to fail with one short error that says why.
reason=$1
shift
output=$(LC_ALL=C "$@" 2>&1) && echo "it compiled" && exit 1
echo "$output"
grep -q "$reason" <<<"$output" && (($(grep -c 'error:' <<<"$output") == 1 && $(wc -l <<<"$output") <= 30))
