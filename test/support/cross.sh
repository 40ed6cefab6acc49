# shellcheck shell=bash disable=SC2034
# Building the core for another system, without CMake. Scripts set `root` and source this.

# Boost's and xxHash's headers are the same everywhere; only archives need a compiled library.
cross_flags=(-std=c++20 -ffp-contract=off -Wall -Wextra -Werror -DXXH_INLINE_ALL
  -I"${root:?}/include" -I"$root/test" -idirafter /usr/include)

# cross_core FOLDER COMPILER FLAG...: compiles the core, less any_filter and archives, into FOLDER.
cross_core() {
  local folder=$1
  mkdir -p "$folder"
  # shellcheck disable=SC2016
  find "$root"/src/{core,policy,kernel,filter,io} -name '*.cpp' ! -name archive.cpp ! -path '*/any/*' -print0 |
    folder=$folder xargs -0 -P "${jobs:?}" -I {} sh -c \
      'exec "$@" -c "$0" -o "$folder/$(basename "$(dirname "$0")")-$(basename "$0").o"' {} "${@:2}" "${cross_flags[@]}"
}
