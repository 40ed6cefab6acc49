// The batch of erases from scattered counters.

#include <cstddef>
#include <span>

#include "bloomery/detail/kernel/entry_points.hpp"

namespace bloomery::kernel::BLOOMERY_CPU {

/// An erase reads all of a key's counters before it writes any. So a vector of one key's probes
/// suits it better than the pipeline's vectors of keys, which leave both passes to scalar code.
template <class V, cell_policy Cell, built_in_scattered Layout>
BLOOMERY_KERNEL void erase_key_by_key(const layout::scattered& probing, std::span<word> words,
                                      std::span<const digest> digests, bool* answers) {
  Layout layout;
  static_cast<layout::scattered&>(layout) = probing;
  const auto erase = single<scattered_calls<Layout, Cell>>().erase[layout.probes_in_vector];
  using sequence = scattered_sequence<V, Cell>;
  // Counters that are not in cache are located for a vector of keys, and fetched some keys ahead.
  const std::size_t ahead = words.size_bytes() > cached_bytes ? 2 * lines_ahead / layout.probes : 0;
  alignas(cache_line_bytes) word sites[Layout::vector_probes * V::width];
  for (std::size_t at = 0; at < digests.size() + ahead; ++at) {
    if (ahead != 0 && at < digests.size()) {
      if (at % V::width == 0) {
        sequence::locate(layout, layout.probes, V::load(&digests[at], digests.size() - at), sites,
                         nullptr, V::width);
      }
      for (std::size_t round = 0; round < layout.probes; ++round)
        fetch_line(&words[sequence::word_at(sites[round * V::width + at % V::width])]);
    }
    if (at < ahead) continue;
    const bool erased = erase(layout, words.data(), digests[at - ahead]);
    if (answers != nullptr) answers[at - ahead] = erased;
  }
}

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
