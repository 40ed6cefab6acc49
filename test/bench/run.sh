#!/usr/bin/env bash
# run.sh [--quick] [--publish] [GROUP...]
# Builds the benchmarks and prints the tables of those groups, or of all. The tables also go to
# .build/bench/results, with the charts beside them. --quick makes a shorter run, and --publish
# writes the tables and charts of those groups into the manual, where the others stay as they are.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"

options=() groups=() publish=false
for argument in "$@"; do
  case $argument in
    --publish) publish=true ;;
    --*) options+=("$argument") ;;
    *) groups+=("$argument") ;;
  esac
done
all_groups=(integers low-rate urls patterns prefetch construction textbook threads any compact loading static leveldb growth stats attached large cli guava redis arm plots)
((${#groups[@]} > 0)) || groups=("${all_groups[@]}")
for group in "${groups[@]}"; do
  [[ " ${all_groups[*]} " == *" $group "* ]] || { echo "The groups are: ${all_groups[*]}" >&2 && exit 2; }
done

need_packages "${library_packages[@]}" "${optional_packages[@]}" "${guava_packages[@]}" \
  libbenchmark-dev libleveldb-dev golang-github-dcso-bloom-cli miller jq openssl gawk gnuplot-nox
need_newest_boost || echo "Boost.Bloom's rows will be skipped." >&2

build=$root/.build/bench
cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DBUILD_TESTING=OFF \
  -DBLOOMERY_BENCHMARKS=ON -DBLOOMERY_INTEROP=ON -DBLOOMERY_REDIS=ON "${newest_boost[@]}" >&2
cmake --build "$build" -j "$jobs" >&2
programs=$build/test/bench
mkdir -p "$build/results"
cd "$build/results"

{
  printf '### Machine\n\n| Groups | Processor | Cores | L2 and L3 | Compiler |\n|---|---|---|---|---|\n'
  lscpu | gawk -F ': +' -v groups="${groups[*]}" -v compiler="$("${CXX:-g++}" --version | head -1)" '
    { sub(/^ +/, "", $1); sub(/ \(.*/, "", $2); of[$1] = $2 }
    END { printf "| %s | %s, family %s, model %s | %s | %s and %s | %s |\n", groups, of["Model name"],
          of["CPU family"], of["Model"], of["CPU(s)"], of["L2 cache"], of["L3 cache"], compiler }'
} | tee machine.md

for group in "${groups[@]}"; do
  begun=$SECONDS
  case $group in
    static | growth | stats | attached | cli | guava | redis) "$programs/${group}_bench" "${options[@]}" ;;
    leveldb) rm -rf leveldb_trial && "$programs/leveldb_bench" leveldb_trial ;;
    large) "$programs/large" 1e8 large.bloom ;;
    arm) "$root/test/bench/arm.sh" ;;
    plots) "$programs/accuracy" >accuracy.tsv && "$programs/memory" >memory.tsv ;;
    *) "$programs/filters_bench" "${options[@]}" "$group" ;;
  esac | tee "$group.md"
  echo "The group $group took $((SECONDS - begun)) s." >&2
done

gnuplot "$root/test/bench/charts.gnuplot"
echo "The tables and charts are in .build/bench/results." >&2

if $publish; then
  for page in "$root/docs/performance.md" "$root/README.md"; do
    gawk -f "$root/test/bench/tables.awk" -f "$root/test/bench/publish.awk" -v page="$page" \
      machine.md "${groups[@]/%/.md}" >page.new
    cp page.new "$page"
  done
  if [[ " ${groups[*]} " == *" plots "* ]]; then cp accuracy.svg memory.svg "$root/docs"; fi
fi
