#!/usr/bin/env bash
# Builds the benchmarks and prints their tables, which also go to .build/bench/results.md with the
# charts beside them. --quick makes a shorter run.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"

need_packages "${library_packages[@]}" "${optional_packages[@]}" "${guava_packages[@]}" \
  libbenchmark-dev golang-github-dcso-bloom-cli gawk gnuplot-nox
need_newest_boost || echo "Boost.Bloom's rows will be skipped." >&2

build=$root/.build/bench
cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DBUILD_TESTING=OFF \
  -DBLOOMERY_BENCHMARKS=ON -DBLOOMERY_INTEROP=ON -DBLOOMERY_REDIS=ON "${newest_boost[@]}" >&2
cmake --build "$build" -j "$jobs" >&2

for program in filters growth cli guava redis; do
  "$build/test/bench/${program}_bench" "$@"
done | tee "$build/results.md"

gawk -f "$root/test/bench/chart.awk" "$build/results.md" >"$build/ratios.tsv"
"$build/test/bench/accuracy" >"$build/accuracy.tsv"
"$build/test/bench/memory" >"$build/memory.tsv"
(cd "$build" && gnuplot "$root/test/bench/charts.gnuplot")
echo "Charts: .build/bench/performance.svg, accuracy.svg and memory.svg" >&2
