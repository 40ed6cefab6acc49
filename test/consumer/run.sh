#!/usr/bin/env bash
# Builds a user's project outside the checkout: against the CPack archive of the build that
# test/run.sh left, and through FetchContent. Each compiler links what the other has built.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"
need_packages "${library_packages[@]}" "${optional_packages[@]}" libboost-test-dev clang git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

cp -r "$root/test/consumer" project
cp "$root"/docs/examples/{first_look,tutorial,interop,shared_filter}.cpp project
cpack --config "$root/.build/test/CPackConfig.cmake" -B "$scratch"
mkdir prefix
tar -xf bloomery-*.tar.gz -C prefix --strip-components=1

company_flags="-fvisibility=hidden -fvisibility-inlines-hidden -ffast-math"
[[ $(uname -m) != x86_64 ]] || company_flags+=" -masm=intel"
installed=(-DCMAKE_PREFIX_PATH="$scratch/prefix")
fetched=(-DBLOOMERY_GIT="file://$root" -DBLOOMERY_COMMIT="$(git -C "$root" rev-parse HEAD)")

# build FOLDER COMPILER TARGETS ARGUMENT...
build() {
  CXX=$2 cmake -S project -B "$1" -G Ninja --log-level=WARNING "${@:4}"
  # shellcheck disable=SC2086
  cmake --build "$1" -j "$jobs" --target $3 -- --quiet
}

# A program without exceptions works until its first error, which aborts it with the message.
check_without_exceptions() {
  local status=0
  "$1/without_exceptions" >printed 2>complained || status=$?
  [[ $status == 134 && $(<printed) == "1 1 1 1" ]] && grep -q 'out of range' complained
}

build plain g++ "tutorial plugin interop shared_filter without_exceptions" "${installed[@]}"
plain/tutorial
plain/interop
prefix/bin/bloomery verify fruit.bloom
check_without_exceptions plain
# A library that takes in the static one exports only the type information of our exceptions.
if nm -DC --defined-only plain/libplugin.so | grep bloomery |
  grep -Ev '(typeinfo|typeinfo name|vtable) for bloomery::[a-z:]+_(error|batch)$|_(error|batch)::~'; then
  exit 1
fi

build other_compiler clang++ "company interop shared_filter without_exceptions" "${installed[@]}" \
  -DCMAKE_CXX_FLAGS="$company_flags"
other_compiler/company
check_without_exceptions other_compiler

build fetched g++ "tutorial company" "${fetched[@]}" -DCMAKE_CXX_FLAGS="$company_flags" \
  -DCMAKE_UNITY_BUILD=ON -DBLOOMERY_INTEROP=ON
fetched/tutorial
fetched/company

build fetched_shared clang++ company "${fetched[@]}" -DCMAKE_CXX_FLAGS="$company_flags" \
  -DCMAKE_UNITY_BUILD=ON -DBUILD_SHARED_LIBS=ON -DCMAKE_CXX_VISIBILITY_PRESET=hidden
fetched_shared/company
library=$scratch/fetched_shared/_deps/bloomery-build/src
readelf -d "$library/libbloomery.so" | grep 'SONAME.*libbloomery\.so\.[0-9]'
g++ -std=c++20 -fvisibility=hidden -I"$root/include" project/tutorial.cpp -o tutorial \
  -L"$library" -Wl,-rpath,"$library" -lbloomery -lboost_serialization
./tutorial

# The README's line with either compiler, and the same for the other two libraries.
export PKG_CONFIG_PATH=$scratch/prefix/lib/pkgconfig
cp project/first_look.cpp app.cpp
for compiler in g++ clang++; do
  eval "$(sed -n "s/^g++ /$compiler /p" "$root/README.md")"
  [[ $(./app) == "0 1" ]]
done
for pair in interop:interop redis:shared_filter; do
  # shellcheck disable=SC2046
  g++ -std=c++20 "project/${pair#*:}.cpp" -o app $(pkg-config --cflags --libs "bloomery-${pair%:*}")
done

# The packaged gdb printer, on an optimized program from the other compiler. 77 is a skipped test.
# shellcheck disable=SC2046
clang++ -std=c++20 -O2 -g -I"$root/test" -DBLOOMERY_TEST_INTEROP -DBLOOMERY_TEST_REDIS -o subject \
  "$root/test/gdb/subject.cpp" $(pkg-config --cflags --libs bloomery-interop bloomery-redis)
BLOOMERY_GDB_SUBJECT=$scratch/subject BLOOMERY_GDB_PRINTER=$scratch/prefix/share/bloomery/gdb/printer.py \
  "$root/.build/test/test/gdb/gdb_test" || (($? == 77))
