// Batches over Parquet's layout, with a block as one vector.
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "bloomery/detail/interop/parquet_layout.hpp"

namespace bloomery::kernel {
namespace {

using detail::interop::parquet_layout;
using block_lanes [[gnu::vector_size(32)]] = std::uint32_t;
using block_words [[gnu::vector_size(32)]] = word;

/// The lookup if `Word` is const, and otherwise the insert.
template <class Word>
[[gnu::always_inline]] inline void probe_blocks(const parquet_layout& given, std::span<Word> words,
                                                std::span<const digest> digests, bool* answers) {
  constexpr std::size_t ahead = 64;  // Lines in flight, as in the core's kernels.
  const auto block_of = [&, probing = given](std::size_t at) {
    return &words[probing.block_of(digests[at]) * (parquet_layout::block_cells / word_bits)];
  };
  block_lanes salts;
  std::memcpy(&salts, parquet_layout::salts.data(), sizeof salts);
  const std::size_t fetched = words.size_bytes() > cached_bytes ? digests.size() : 0;
  for (std::size_t at = 0; at < ahead && at < fetched; ++at) __builtin_prefetch(block_of(at), 0, 2);
  for (std::size_t at = 0; at < digests.size(); ++at) {
    if (at + ahead < fetched) __builtin_prefetch(block_of(at + ahead), 0, 2);
    const block_lanes products = salts * static_cast<std::uint32_t>(digests[at].value);
    const block_lanes bits = (block_lanes{} + 1) << (products >> parquet_layout::product_shift);
    block_lanes cells;
    std::memcpy(&cells, block_of(at), sizeof cells);
    const auto missing = reinterpret_cast<block_words>(bits & ~cells);
    cells |= bits;
    if constexpr (!std::is_const_v<Word>) std::memcpy(block_of(at), &cells, sizeof cells);
    if (answers == nullptr) continue;
    const bool present = (missing[0] | missing[1] | missing[2] | missing[3]) == 0;
    answers[at] = std::is_const_v<Word> ? present : !present;
  }
}

#ifdef __x86_64__
template <class Word>
[[gnu::target("avx2")]] void probe_with_avx2(const parquet_layout& probing, std::span<Word> words,
                                             std::span<const digest> digests, bool* answers) {
  probe_blocks(probing, words, digests, answers);
}
#endif

}  // namespace

const batches<parquet_layout, cell::bit>& accelerator<parquet_layout, cell::bit>::batch() {
  // A block is 256 bits, so AVX-512 has nothing to add.
  static constexpr per_cpu<batches<parquet_layout, cell::bit>> table{
      {probe_blocks<const word>, probe_blocks<word>, nullptr},
#ifdef __x86_64__
      {probe_with_avx2<const word>, probe_with_avx2<word>, nullptr},
#endif
  };
  return table.checked();
}

}  // namespace bloomery::kernel
