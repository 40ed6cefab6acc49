#!/usr/bin/env bash
# Prints the instructions that Arm's kernels take, counted under qemu. It tells nothing of time.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"
# shellcheck source=test/support/cross.sh
source "$root/test/support/cross.sh"
need_packages "${library_packages[@]}" g++-aarch64-linux-gnu qemu-user

build=$root/.build/arm
cross_core "$build" aarch64-linux-gnu-g++ -O3
aarch64-linux-gnu-g++ -O2 "${cross_flags[@]}" -static "$root/test/bench/instructions.cpp" "$build"/*.o \
  -o "$build/instructions"

# count KERNEL WORK ROUNDS: qemu logs a line for each instruction.
count() {
  BLOOMERY_KERNEL=$1 QEMU_SINGLESTEP=1 qemu-aarch64 -d exec,nochain "$build/instructions" "$2" "$3" 2>&1 | grep -c ^Trace
}
each() { echo "$(count "$1" "$2" 3) $(count "$1" "$2" 1)" | awk '{ printf "%.1f", ($1 - $2) / 2048 }'; }

printf '\n### Instructions on Arm\n\n| Blocked filter | NEON | Portable |\n|---|---|---|\n'
for work in {,counting-}{insert,lookup,merge,estimate}; do
  unit=$([[ $work =~ insert|lookup ]] && echo "a key in a batch" || echo "a word")
  echo "| ${work/-/, }, $unit | $(each neon "$work") | $(each portable "$work") |"
done
