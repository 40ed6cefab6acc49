#!/usr/bin/env bash
# commands.sh URL: command lines written against the releases, with all of their flags. It prints
# each one's output and exit status, but not its messages.
url=$1
run() {
  echo "$ bloomery $*"
  bloomery "$@" 2>/dev/null
  echo "status $?"
}
# Fields may come in any order.
info() {
  echo "$ bloomery info $*"
  bloomery info "$@" 2>/dev/null | sed 's/,$//' | tr -s ' ' | sort
  echo "status ${PIPESTATUS[0]}"
}
# For output that tells of sizes or of the command itself, which may change.
status_of() {
  echo "$ bloomery $*"
  bloomery "$@" >/dev/null 2>&1
  echo "status $?"
}
seq 3000 >keys
seq 2990 3010 >asked

for kind in standard partitioned blocked counting scalable scalable-counting window; do
  run create "$kind" --kind "$kind" --capacity 2k --error-rate 0.1% --seed 0x2a
  run add "$kind" keys
  run query "$kind" asked
  run query --absent --count "$kind" - <asked
  info "$kind"
  info --json "$kind"
  run verify "$kind"
  run merge "$kind-merged.bloom" "$kind" "$kind"
  run fold "$kind" --error-rate 0.5
  seq 10 | run remove "$kind"
done
for kind in standard counting scalable-counting window; do cp "$kind" "$kind.bloom"; done
run create standard
run create standard --force
run merge --force blocked partitioned
run query standard asked
run query missing asked
status_of plan --capacity 1e6 --error-rate 1e-4
run dedup --state seen --error-rate 1e-7 asked asked
run dedup --state seen asked
run dedup --window 5 asked asked

for format in guava parquet; do
  for type in string int long; do
    run create "$format.$type" --format "$format" --key-type "$type" --capacity 3000
    run add "$format.$type" keys --format "$format" --key-type "$type"
    run query "$format.$type" asked --format "$format" --key-type "$type"
    info "$format.$type" --format "$format" --key-type "$type"
  done
done

run create "$url" --kind counting --capacity 5000 --force
run add "$url" keys
seq 2990 3000 | run remove "$url"
info "$url"
run push scalable "$url"
run query --count "$url" keys
run pull "$url" pulled
run verify pulled

# Since release 1.1.
run create compact.bloom --kind compact --capacity 100 --error-rate 1e-7 --seed random
run add compact.bloom --checkpoint 10s keys
seq 2995 3000 | run remove compact.bloom
run query compact.bloom asked
status_of info --json compact.bloom
status_of verify compact.bloom
run merge twice.bloom compact.bloom compact.bloom
run query --absent twice.bloom asked
run create expiring.bloom --kind expiring --ttl 24h --error-rate 1e-6
run dedup --state expiring.bloom --ttl 1d --checkpoint 10s asked asked
info --json expiring.bloom
run dedup --ttl 1.5h asked asked
run intersect both.bloom counting-merged.bloom counting-merged.bloom
run query --count both.bloom keys
run query --also compact.bloom standard asked

printf 'Ann\nann\nBo\n' >names
printf 'id,email\n1,a@example.com\n2,"a@example.com"\n3,b@example.com\n' >table.csv
tr , ';' <table.csv >semicolons.csv
printf '{"user":{"id":7}}\n{"user":{"id":"7"}}\nbroken\n{"user":{"id":8}}\n' >lines.json
gzip -c asked >asked.gz
zstd -qc asked >asked.zst
run create caseless.bloom --ignore-case
run add caseless.bloom names asked.gz
echo BO | run query caseless.bloom
run dedup --ignore-case names
run dedup --csv email table.csv
run dedup --csv email --delimiter ';' semicolons.csv
run dedup --field 2 --delimiter , table.csv
printf 'a x\nb  x\nc y\n' | run dedup --field 2
run dedup --json-key /user/id lines.json
run dedup --json-key /user/id --skip-bad lines.json
run dedup asked.gz asked.zst
printf 'a\0b\0a\0' | run dedup -z | tr '\0' '|'

cat names parquet.long >inside.parquet
run query --format parquet --key-type long --offset 11 inside.parquet asked
run fold parquet.long --format parquet --key-type long --error-rate 0.5
run push scalable "$url" --expire 7d
run drop "$url"
run dedup --ttl 1h --state "$url" asked asked
run dedup --ttl 1h --state "$url" asked
run drop "$url"
status_of help dedup

# Since release 1.2.
run build static.bloom keys --error-rate 1e-6
run query static.bloom asked
run add static.bloom asked
info --json static.bloom
tr , '\t' <table.csv >table.tsv
printf '# exported\n1,a\n2,a\n3,b\n' >bare.csv
run dedup --tsv email table.tsv
run dedup --csv id --csv email table.csv
run dedup --csv 2 --no-header --comment '#' bare.csv
run create "$url" --kind compact --capacity 100 --error-rate 1e-7
run add "$url" keys
seq 2995 3000 | run remove "$url"
run query "$url" asked
run pull "$url" pulled_compact.bloom
run push compact.bloom "$url"
run query --count "$url" keys
run drop "$url"
