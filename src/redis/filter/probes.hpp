// Operations on the cells of keys: short commands for each shard, all of them in one exchange.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "../client/router.hpp"
#include "bloomery/detail/redis/store.hpp"
#include "manifest.hpp"

namespace bloomery::redis {

using detail::layout_functions;

enum class action {
  test,
  /// Sets bits or raises counters.
  raise,
  /// As `raise`, for a caller who ignores what was found. On bits that is safe to send twice.
  raise_blindly,
  /// Lowers counters if none is zero.
  lower,
  /// Sets bits if the shard has room, and counts the key against that if it is new.
  admit,
};

/// A key in one slice, and what `probe` has found there.
struct target {
  digest hashed;
  std::size_t position;  ///< In its batch.
  std::size_t slice = 0;

  /// The shard has no room. After `admit`, the key was absent and still is.
  bool full = false;
  /// The shard is not there, and nothing was done.
  bool missing = false;
  /// Zero if the key was absent. After `test`, the smallest of its cells.
  unsigned least = 0;
  std::uint64_t shard = 0;
  /// `trailer::room`, before and after the key was dealt with.
  std::uint32_t room_before = 0;
  std::uint32_t room_after = 0;

  /// In a chain, whether this shard has left the key undecided.
  [[nodiscard]] bool is_open() const noexcept { return missing || (full && least == 0); }
};

/// Each change is atomic, and targets of one shard are dealt with in order, unless a server puts
/// off one command and runs the next.
void probe(router& servers, const manifest& filter, const layout_functions& layout, action what,
           std::span<target> targets);

}  // namespace bloomery::redis
