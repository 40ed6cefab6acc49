#!/usr/bin/env bash
# commands.sh URL: command lines written against release 1.0, with all of its flags. It prints what
# each one printed, and its exit status.
url=$1
run() {
  echo "$ bloomery $*"
  bloomery "$@"
  echo "status $?"
}
seq 3000 >keys
seq 2990 3010 >asked

for kind in standard partitioned blocked counting scalable scalable-counting window; do
  run create "$kind" --kind "$kind" --capacity 2k --error-rate 0.1% --seed 0x2a
  run add "$kind" keys
  run query "$kind" asked
  run query --absent --count "$kind" - <asked
  run info "$kind"
  run info --json "$kind"
  run verify "$kind"
  run merge "$kind.merged" "$kind" "$kind"
  run fold "$kind" --error-rate 0.5
  seq 10 | run remove "$kind"
done
run create standard
run create standard --force
run merge --force blocked standard
run query standard asked
run query missing asked
run plan --capacity 1e6 --error-rate 1e-4
run dedup --state seen --error-rate 1e-7 asked asked
run dedup --state seen asked
run dedup --window 5 asked asked

for format in guava parquet; do
  for type in string int long; do
    run create "$format.$type" --format "$format" --key-type "$type" --capacity 3000
    run add "$format.$type" keys --format "$format" --key-type "$type"
    run query "$format.$type" asked --format "$format" --key-type "$type"
    run info "$format.$type" --format "$format" --key-type "$type"
  done
done

run create "$url" --kind counting --capacity 5000 --force
run add "$url" keys
run remove "$url" asked
run info "$url"
run push scalable "$url"
run query --count "$url" keys
run pull "$url" pulled
run verify pulled
