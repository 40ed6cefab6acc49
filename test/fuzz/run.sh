#!/usr/bin/env bash
# Builds the fuzzers with ASan and UBSan and runs each, by default for five minutes. Arguments go to
# libFuzzer. What they learn, and any input that fails, is kept in .build/fuzz.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"
need_packages "${library_packages[@]}" libmurmurhash-dev gzip zstd clang libclang-rt-dev

build=$root/.build/fuzz
CXX=clang++ cmake -S "$root" -B "$build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
  -DBUILD_TESTING=OFF -DBLOOMERY_FUZZERS=ON -DBLOOMERY_INTEROP=ON -DBLOOMERY_WERROR=ON \
  -DCMAKE_CXX_FLAGS_DEBUG="-O1 -gline-tables-only $sanitizers -fsanitize=fuzzer-no-link"
cmake --build "$build" -j "$jobs" --target fuzzers

cd "$build"
mkdir -p corpus/{native_file,log,archive,bare,guava,parquet,command_input}
for file in "$root"/test/{golden/v?,fuzz/seeds}/*.bloom; do
  name=$(basename "${file%/*}")-${file##*/}
  cp "$file" "corpus/native_file/$name"
  { cat "$file" && head -c 4 /dev/zero; } >"corpus/archive/$name"
done
{ printf '\x01\x07\0\0\0\x02' && head -c 16 /dev/zero; } >corpus/guava/empty
{ printf '\x15\x40\x1c\x1c\0\0\x1c\x1c\0\0\x1c\x1c\0\0\0' && head -c 32 /dev/zero; } >corpus/parquet/empty
for kind in 07 09 0a; do # The compact filters.
  printf '%b\x01\x02%08d%016d\x02\x01%08d%08d' "\\x$kind" 0 0 0 0 >"corpus/log/insert_and_erase_$kind"
done
{ printf '\x1d\0\0\0\x03\0\0\0' && head -c 84 /dev/zero && printf '\x40\0\x02\0\0\0' && head -c 56 /dev/zero; } >corpus/bare/layers
{ printf '\x0a\0\0\0\x02\0\0\0' && head -c 256 /dev/zero; } >corpus/bare/blocks
printf '2.5e3M' >corpus/command_input/count
printf '0.1%%' >corpus/command_input/rate
printf '\xef\xbb\xbfa\r\n\nb' >corpus/command_input/lines
printf 'a,b\n1,"x""\ny"\n2,z' >corpus/command_input/csv
printf 'Title\nsep=;\n A ;b\n1;\n\xef\xbb\xbfa;b\n2;5"\n' >corpus/command_input/exports
printf '{"a":"\\u00e9"}\n{"a":1e999}\n\n' >corpus/command_input/json
echo a | gzip >corpus/command_input/gzip
echo a | zstd >corpus/command_input/zstd

(($# > 0)) || set -- -max_total_time=300
# shellcheck disable=SC2016
printf '%s\n' native_file log archive bare guava parquet command_input | xargs -P "$jobs" -I {} sh -c '
  "test/fuzz/$0_fuzzer" -timeout=20 -malloc_limit_mb=256 "$@" "corpus/$0" >"$0.log" 2>&1 ||
    { tail -n 60 "$0.log" && exit 1; }
  echo "$0: $(tail -n 1 "$0.log")"' {} "$@"
