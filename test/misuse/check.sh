#!/usr/bin/env bash
# check.sh REASON COMPILER ARGUMENT...: the compiler has to fail with a short first error that says
# why. It has to be the only one, unless the type's name itself is refused.
reason=$1
shift
output=$(LC_ALL=C "$@" 2>&1) && echo "it compiled" && exit 1
echo "$output"
first=$(awk '/error:/ && ++errors == 2 { exit } 1' <<<"$output")
grep -q "$reason" <<<"$first" && (($(wc -l <<<"$first") <= 30)) &&
  [[ $first == "$output" || $reason == *"argument is no"* ]]
