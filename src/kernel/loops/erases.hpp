// Erases a chunk of digests from classic or partitioned counters.

#include <cstddef>
#include <span>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// Erases with the single-key call, and prefetches for later keys. An erase reads all of a key's
/// counters before it writes any. So a vector of one key's probes suits it better than the
/// pipeline's vectors of keys, which leave both passes to scalar code.
template <class V, cell_policy Cell, built_in_scattered Layout>
BLOOMERY_KERNEL void erase_key_by_key(const layout::scattered& probing, std::span<word> words,
                                      std::span<const digest> digests, bool* answers) {
  Layout layout;
  static_cast<layout::scattered&>(layout) = probing;
  const auto erase = entry_points<scattered_calls<Layout, Cell>>().erase[layout.probes_in_vector];
  using sequence = scattered_sequence<V, Cell>;
  // A slice that is not in cache has its counters located for a vector of keys at a time, and
  // prefetched `distance` keys ahead.
  const std::size_t distance =
      words.size_bytes() > cached_bytes ? 2 * prefetch_lines / layout.probes : 0;
  alignas(cache_line_bytes) word positions[Layout::vector_probes * V::width];
  for (std::size_t i = 0; i < digests.size() + distance; ++i) {
    if (distance != 0 && i < digests.size()) {
      if (i % V::width == 0) {
        sequence::locate(layout, layout.probes, V::load(&digests[i], digests.size() - i), positions,
                         nullptr, V::width);
      }
      for (std::size_t round = 0; round < layout.probes; ++round)
        prefetch_line(&words[sequence::word_at(positions[round * V::width + i % V::width])]);
    }
    if (i < distance) continue;
    const bool erased = erase(layout, words.data(), digests[i - distance]);
    if (answers != nullptr) answers[i - distance] = erased;
  }
}

/// Erases key by key if the CPU has vectors and a key's probes fit in one, and otherwise through
/// the pipeline of pipeline.hpp.
template <class V, cell_policy Cell>
BLOOMERY_KERNEL void erase_scattered(const layout::scattered& layout, std::span<word> words,
                                     std::span<const digest> digests, bool* answers) {
  if constexpr (V::width > 1) {
    if (layout.probes_in_vector != 0) {
      return layout.stride == 0
                 ? erase_key_by_key<V, Cell, layout::classic>(layout, words, digests, answers)
                 : erase_key_by_key<V, Cell, layout::partitioned>(layout, words, digests, answers);
    }
  }
  run_pipeline<V, scattered_sequence<V, Cell>, action::erase>(layout, words, digests, answers);
}

}  // namespace bloomery::kernel::BLOOMERY_CPU
