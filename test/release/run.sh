#!/usr/bin/env bash
# Proves the two promises against each release, which it builds once from the repository's history.
# Today's library comes from the build in BLOOMERY_BUILD, or else from the one that test/run.sh left.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=test/support/packages.sh
source "$root/test/support/packages.sh"
need_packages "${library_packages[@]}" "${optional_packages[@]}" "${test_packages[@]}" git

releases=(6068a5e 99983f4 a1cb1e8)
latest=${releases[-1]}
today=$(realpath -m "${BLOOMERY_BUILD:-$root/.build/test}")
here=$root/test/release
work=$root/.build/release
scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$scratch"' EXIT

fail() {
  echo "$*" >&2
  exit 1
}

# build FOLDER SOURCE ARGUMENT...: without optimisation or debugging information.
build() {
  cmake -B "$work/$1" -S "$2" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG=-w "${@:3}" >/dev/null
  cmake --build "$work/$1" -j "$jobs" -- --quiet
}

# Only the latest release's command is built: it has passed this check against the earlier ones.
install_release() {
  local folder=$work/$1 whole=OFF
  [[ ! -e $folder/installed ]] || return 0
  [[ $1 != "$latest" ]] || whole=ON
  mkdir -p "$folder/source"
  git -C "$root" archive "$1" | tar -x -C "$folder/source"
  build "$1/library" "$folder/source" -DCMAKE_PROJECT_INCLUDE="$here/precompile.cmake" \
    -DBUILD_TESTING=OFF -DBLOOMERY_REDIS=ON -DBLOOMERY_INTEROP=$whole -DBLOOMERY_CLI=$whole
  cmake --install "$folder/library" --prefix "$folder/prefix" >/dev/null
  rm -r "$folder/library"
  touch "$folder/installed"
}

# What has not changed keeps its time, so that a second run compiles nothing.
install_today() {
  local file
  cmake --install "$today" --prefix "$work/today/prefix" >/dev/null
  while read -r file; do
    grep -qxF "$file" "$today/install_manifest.txt" || rm "$file"
  done < <(find "$work/today/prefix/include" -type f)
}

check_options_and_golden_files() {
  local source=$work/$1/source name
  while read -r name; do
    grep -q "^$name:BOOL" "$today/CMakeCache.txt" || fail "the option $name is gone"
  done < <(grep -oP 'option\(\K\w+' "$source/CMakeLists.txt")
  for name in "$source"/test/golden/v*; do
    diff -r "$name" "$root/test/golden/${name##*/}"
  done
}

start_server() {
  local port
  touch "$scratch/log"
  for port in $(shuf -i 20000-29999 -n 20); do
    redis-server --bind 127.0.0.1 --port "$port" --save '' --dir "$scratch" >"$scratch/log" &
    server=$!
    while kill -0 "$server" 2>/dev/null; do
      url=redis://127.0.0.1:$port
      grep -q 'Ready to accept' "$scratch/log" && return
      sleep 0.1
    done
  done
  fail "redis-server found no free port"
}

# What the release stores, today's library opens and carries on with.
check_stored() {
  export BLOOMERY_FOLDER=$scratch/$1/stored BLOOMERY_URL=$url/$1-
  mkdir -p "$BLOOMERY_FOLDER"
  "$work/$1/writer/write"
  "$work/today/user/carry_on"
}

# A release's tests held each C++ block of its manual to be a part of one of its examples. One that
# the next release has unchanged is built and run only once.
run_examples() (
  cd "$scratch/$1"
  shopt -s nullglob
  for program in "$work/today/user/$1"/*; do
    case ${program##*/} in
      crawler) "$program" seen 20000 ;;
      leveldb_policy) "$program" level 2000 ;;
      sqlite_guard) "$program" users 200 ;;
      shared_filter) "$program" "$url/$1-example" ;;
      *) "$program" ;;
    esac >/dev/null || fail "$program failed"
  done
)

# Today's command may add lines and reword messages, but prints every line that the release printed,
# and opens the files that it left. Computed rates are compared to nine digits.
check_command() {
  local side file
  for side in "$latest" today; do
    mkdir "$scratch/command-$side"
    (cd "$scratch/command-$side" && PATH=$work/$side/prefix/bin:$PATH bash "$here/commands.sh" "$url/command") |
      tr -s ' ' | awk '$1 == "\"current_error_rate\":" { $2 = sprintf("%.9g", $2) } 1' >"$scratch/$side.txt"
  done
  (($(grep -c '^status 0' "$scratch/$latest.txt") > 100)) || fail "the release's command did not run"
  if grep '^<' <(diff "$scratch/$latest.txt" "$scratch/today.txt"); then
    diff -U 4 "$scratch/$latest.txt" "$scratch/today.txt" >&2 || true
    fail "the command lost the lines that begin with -"
  fi
  cd "$scratch/command-$latest"
  for file in *.bloom; do
    "$work/today/prefix/bin/bloomery" verify "$file" >/dev/null
    diff <("$work/$latest/prefix/bin/bloomery" query "$file" keys asked) \
      <("$work/today/prefix/bin/bloomery" query "$file" keys asked)
  done
}

# The release's command and today's take turns at one Redis filter, and so at growing it.
check_sharing() {
  local old=$work/$latest/prefix/bin/bloomery new=$work/today/prefix/bin/bloomery kind each
  for kind in blocked counting compact scalable; do
    "$old" create "$url/shared" --kind "$kind" --capacity 100 --error-rate 1e-7 --force
    seq 50 | "$new" add "$url/shared"
    seq 51 100 | "$old" add "$url/shared"
    for each in "$old" "$new"; do
      [[ $(seq 200 | "$each" query "$url/shared") == "$(seq 100)" ]] || fail "$each misreads a shared $kind filter"
    done
    [[ $kind == compact || $kind == scalable ]] || continue
    seq 1000 | "$new" add "$url/shared"
    seq 1001 4000 | "$old" add "$url/shared"
    for each in "$old" "$new"; do
      [[ $(seq 5000 | "$each" query "$url/shared") == "$(seq 4000)" ]] || fail "$each misreads a $kind filter that both grew"
    done
  done
}

# Workers of the release and of today race on one state, and one of them prints each line.
check_mixed_workers() {
  local old=$work/$latest/prefix/bin/bloomery new=$work/today/prefix/bin/bloomery kind each
  for kind in compact scalable; do
    "$old" create "$url/mixed" --kind "$kind" --error-rate 1e-7 --force
    for each in "$old" "$new" "$old" "$new"; do
      seq 50000 | "$each" dedup --state "$url/mixed" | grep --line-buffered . &
    done | sort -n | cmp -s - <(seq 50000) || fail "mixed workers repeat or lose a line of a $kind state"
  done
}

# The release's command refuses a filter that is optimized for speed, and leaves it as it was.
check_speed_is_refused() {
  local old=$work/$latest/prefix/bin/bloomery new=$work/today/prefix/bin/bloomery filter action status
  for filter in "$scratch/speed.bloom" "$url/speed"; do
    "$new" create "$filter" --optimize-for speed --capacity 100 --error-rate 1e-6
    seq 100 | "$new" add "$filter"
    for action in add remove query info; do
      status=0
      "$old" "$action" "$filter" < <(seq 50 150) >/dev/null 2>&1 || status=$?
      ((status == 2)) || fail "the release's $action ends with $status on $filter"
    done
    [[ $(seq 200 | "$new" query "$filter") == "$(seq 100)" ]] || fail "the release changed $filter"
  done
  "$new" merge "$scratch/memory.bloom" "$scratch/speed.bloom" --optimize-for memory
  [[ $(seq 200 | "$old" query "$scratch/memory.bloom") == "$(seq 100)" ]] || fail "the release misreads a converted filter"
}

# The release's command refuses the array of a tiny filter, and shares one that was pushed.
check_tiny() {
  local old=$work/$latest/prefix/bin/bloomery new=$work/today/prefix/bin/bloomery each status=0
  "$new" create "$scratch/tiny.bloom" --kind compact --capacity 100 --error-rate 1e-7
  seq 5 | "$new" add "$scratch/tiny.bloom"
  seq 6 9 | "$old" add "$scratch/tiny.bloom" 2>/dev/null || status=$?
  ((status == 2)) || fail "the release's add ends with $status on a tiny filter"
  "$new" push "$scratch/tiny.bloom" "$url/tiny"
  seq 6 3000 | "$old" add "$url/tiny"
  seq 4 3000 | "$new" remove "$url/tiny"
  for each in "$old" "$new"; do
    [[ $(seq 3000 | "$each" query "$url/tiny") == "$(seq 3)" ]] || fail "$each misreads a tiny filter in Redis"
  done
}

# The release's command refuses a digest set, small or large, and leaves it as it is.
check_digest_set_is_refused() {
  local old=$work/$latest/prefix/bin/bloomery new=$work/today/prefix/bin/bloomery state count status
  for state in "$scratch/set.bloom" "$url/set"; do
    for count in 5 5000; do
      seq "$count" | "$new" dedup --state "$state" >/dev/null
      status=0
      echo new | "$old" dedup --state "$state" 2>/dev/null || status=$?
      ((status == 2)) || fail "the release's dedup ends with $status on a digest set"
      [[ $(seq 0 "$count" | "$new" query --absent "$state") == 0 ]] || fail "$state has changed"
    done
  done
}

sources=
for release in "${releases[@]}"; do
  install_release "$release"
  build "$release/writer" "$here" -DCMAKE_PREFIX_PATH="$work/$release/prefix" \
    -DRELEASE_SOURCE="$work/$release/source"
  sources+=${sources:+;}$work/$release/source
done
install_today
build today/user "$here" -DCMAKE_PREFIX_PATH="$work/today/prefix" -DEARLIER_SOURCES="$sources"

start_server
for release in "${releases[@]}"; do
  check_options_and_golden_files "$release"
  check_stored "$release"
  run_examples "$release"
done
"$work/today/user/own_policies"
check_sharing
check_mixed_workers
check_speed_is_refused
check_tiny
check_digest_set_is_refused
check_command
echo "Releases ${releases[*]}: their programs run, and what they stored opens and carries on."
