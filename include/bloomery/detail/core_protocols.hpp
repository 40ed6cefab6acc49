// The optional abilities of a core beyond `filter_core`, and the batch lookup and batch insert that
// use those abilities if a core has them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <utility>

#include "bloomery/detail/batch_answers.hpp"
#include "bloomery/filter_core.hpp"

namespace bloomery::detail {

/// A core to which another thread may give its first cells at any time, by an insert or a merge. A
/// merge brings its own seed, so the filter's seed is final only once the core is allocated. Such a
/// core has:
///
/// - `unallocated()`, which is true until the core has cells;
/// - `allocate()`, which gives the core cells unless it has some;
/// - `lock_allocation()`, whose result keeps other threads from allocating while it lives.
template <class Core>
concept concurrently_allocated_core = requires {
  requires Core::allocates_concurrently;
};

/// A core that may be able to hash and probe an array of 64-bit integers in one pass. It has
/// `try_contains(kernel::integers, bool* answers)` and, if writable, `try_insert` likewise. Each
/// either handles all of the keys, however many, and returns true, or returns false with nothing
/// done.
template <class Core>
concept fused_hashing_core = requires {
  requires Core::fuses_hashing;
};

/// A core that can insert a very large batch faster in an order of its own. `sorter(key_count)`
/// returns a buffer that takes chunks with `add`, and has inserted them all when it is destroyed.
template <class Core>
concept sorting_core = requires(Core& core, std::size_t key_count,
                                std::span<const typename Core::digest_type> chunk) {
  core.sorter(key_count).add(chunk);
};

/// `Core` may be given `Keys` unhashed, in place of the digests that `Hashing` would make.
template <class Core, class Hashing, class Keys>
concept takes_unhashed = fused_hashing_core<Core> && Hashing::template is_integer_array<Keys>;

/// Looks up `keys`. `hashing` is a `key_hashing`. Returns and throws as `answer_batch` does.
template <filter_core Core, class Hashing, std::ranges::input_range Keys, answer_destination Out>
auto look_up_batch(const Core& core, const Hashing& hashing, Keys& keys, Out&& answers) {
  if constexpr (takes_unhashed<Core, Hashing, Keys> && answer_span<Out>) {
    const std::span<bool> destination = answers;
    check_answers_fit(destination, std::ranges::size(keys));
    if (core.try_contains(hashing.integers(keys), destination.data())) return;
  }
  return detail::answer_batch(hashing, keys, std::forward<Out>(answers),
                              [&](auto digests, bool* out) { core.contains(digests, out); });
}

/// Inserts `keys`, and gives no answers. `hashing` is a `key_hashing`.
template <filter_core Core, class Hashing, std::ranges::input_range Keys>
void insert_batch(Core& core, const Hashing& hashing, Keys& keys) {
  if constexpr (takes_unhashed<Core, Hashing, Keys>) {
    if (core.try_insert(hashing.integers(keys), nullptr)) return;
  }
  if constexpr (sorting_core<Core> && std::ranges::sized_range<Keys>) {
    auto sorter = core.sorter(static_cast<std::size_t>(std::ranges::size(keys)));
    hashing.for_each_chunk(keys, [&](auto digests) { sorter.add(digests); });
  } else {
    hashing.for_each_chunk(keys, [&](auto digests) { core.insert(digests, nullptr); });
  }
}

}  // namespace bloomery::detail
