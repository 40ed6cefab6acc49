#!/bin/sh
# kill_guard.sh PROGRAM: crash test of the example that guards an SQLite table with a filter. Kills
# PROGRAM at various moments, and then deletes its filter file. Every restart must find every row.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
for pause in 0.01 0.13 0.02 0.21 0.05 0.17 0.08 0.3; do
  : >"$folder/out"
  "$1" "$folder" 10000000 >"$folder/out" &
  while [ ! -s "$folder/out" ] && kill -0 $!; do sleep 0.01; done
  sleep "$pause"
  kill -KILL $!
  wait $! 2>/dev/null || true
  grep -qx '0 rows missed' "$folder/out"
done
for _ in with_its_filter without; do
  "$1" "$folder" 0 | tee "$folder/out"
  grep -qx '0 rows missed' "$folder/out"
  grep -q ', [1-9][0-9]* found' "$folder/out"
  rm "$folder/users.bloom"
done
