# shellcheck shell=bash disable=SC2034
# What the project's scripts install, and how. They set `root` to the checkout and source this.

library_packages=(g++ cmake ninja-build pkg-config libboost-dev libboost-serialization-dev
  libxxhash-dev libcli11-dev nlohmann-json3-dev libsimdjson-dev zlib1g-dev libzstd-dev
  libutf8proc-dev)
optional_packages=(libmurmurhash-dev libhiredis-dev libssl-dev redis-server)
test_packages=(libboost-test-dev libsqlite3-dev libleveldb-dev strace wamerican gzip zstd xz-utils
  bzip2 lz4 groff-base openssl gdb)
guava_packages=(default-jdk-headless libguava-java)
sanitizers="-fsanitize=address,undefined -fno-sanitize-recover=all"
jobs=$(getconf _NPROCESSORS_ONLN)

# Installs those of the Debian packages that are missing. Elsewhere it only lists them.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs what Debian and Ubuntu call: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_conda NAME PACKAGE...: installs conda-forge's packages in .build/conda/NAME, once, and
# prints that folder. Fails without micromamba.
need_conda() {
  local prefix=${root:?}/.build/conda/$1
  shift
  if [[ ! -e $prefix/.complete ]]; then
    command -v micromamba >/dev/null || {
      echo "micromamba is missing, so these cannot be installed from conda-forge: $*" >&2
      return 1
    }
    echo "Installing from conda-forge: $*" >&2
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || return 1
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# Sets `newest_boost` to the CMake arguments for conda-forge's Boost, whose libraries need the newer
# libstdc++ beside them.
need_newest_boost() {
  local prefix
  newest_boost=()
  prefix=$(need_conda boost libboost-devel=1.91) || return 1
  newest_boost=(-DBoost_DIR="$prefix/lib/cmake/Boost-1.91.0"
    -DCMAKE_EXE_LINKER_FLAGS="-L'$prefix/lib' -Wl,-rpath,'$prefix/lib'")
}
