# shellcheck shell=bash disable=SC2034
# Building the core for another system, without CMake. Scripts set `root` and source this.

# Boost's and xxHash's headers are the same everywhere; only archives need a compiled library.
cross_headers=${root:?}/.build/cross/include
mkdir -p "$cross_headers"
ln -sfn /usr/include/{boost,xxhash.h} "$cross_headers"
cross_flags=(-std=c++20 -ffp-contract=off -Wall -Wextra -Werror -DXXH_INLINE_ALL -DBOOST_NO_CXX98_FUNCTION_BASE=
  -I"$root/include" -I"$root/test" -isystem "$cross_headers")

# cross_compile FOLDER COMPILER FLAG...: compiles the files that standard input names into FOLDER.
cross_compile() {
  mkdir -p "$1"
  # shellcheck disable=SC2016
  folder=$1 xargs -d '\n' -P "${jobs:?}" -I {} sh -c \
    'exec "$@" -c "$0" -o "$folder/$(basename "$(dirname "$0")")-$(basename "$0").o"' {} "${@:2}" "${cross_flags[@]}"
}

# cross_core FOLDER COMPILER FLAG...: compiles the core, less any_filter and archives, into FOLDER.
cross_core() {
  find "$root"/src/{format,kernel,kinds,os,policy} -name '*.cpp' ! -name archive.cpp ! -path '*/any/*' |
    cross_compile "$@"
}

# cross_tests FOLDER COMPILER FLAG...: compiles the tests that standard input names into FOLDER, with
# Boost.Test's own code, which is then no library.
cross_tests() {
  mkdir -p "$1"
  printf '#define BOOST_TEST_MODULE cross\n#include <boost/test/included/unit_test.hpp>\n' >"$1/main.cpp"
  { cat && echo "$1/main.cpp"; } | cross_compile "$@" -DBLOOMERY_GOLDEN_FOLDER='"test/golden"'
}
