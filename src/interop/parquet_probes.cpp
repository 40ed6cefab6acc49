// Single keys and batches in Parquet's layout, with a block as one vector or as four words.
//
// A `Word` that is const makes a lookup, which answers whether the key is present. Any other makes
// an insert, which answers whether it was absent.
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include "bloomery/detail/interop/parquet_layout.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#define BLOOMERY_BLOCK_VECTORS [[gnu::target("avx2")]]
#else
#define BLOOMERY_BLOCK_VECTORS
#endif

namespace bloomery::kernel {
namespace {

using detail::interop::parquet_layout;

constexpr unsigned block_words = parquet_layout::block_cells / word_bits;

template <class Word>
Word* block_of(const parquet_layout& probing, Word* words, digest hashed) noexcept {
  return words + probing.block_of(hashed) * block_words;
}

/// The layout is a copy, which stays in a register while answers are stored.
template <class Probes, class Word>
[[gnu::always_inline]] inline void probe_keys(const parquet_layout probing, std::span<Word> words,
                                              std::span<const digest> digests, bool* answers) {
  constexpr std::size_t ahead = 64;  // Lines in flight, as in the core's kernels.
  const std::size_t fetched = words.size_bytes() > cached_bytes ? digests.size() : 0;
  for (std::size_t at = 0; at < ahead && at < fetched; ++at) {
    __builtin_prefetch(block_of(probing, words.data(), digests[at]), 0, 2);
  }
  for (std::size_t at = 0; at < digests.size(); ++at) {
    if (at + ahead < fetched) {
      __builtin_prefetch(block_of(probing, words.data(), digests[at + ahead]), 0, 2);
    }
    const bool answer = Probes::key(probing, words.data(), digests[at]);
    if (std::is_const_v<Word> || answers != nullptr) answers[at] = answer;
  }
}

struct word_probes {
  template <class Word>
  static bool key(const parquet_layout& probing, Word* words, digest hashed) noexcept {
    Word* const block = block_of(probing, words, hashed);
    word missing = 0;
    for (unsigned at = 0; at < block_words; ++at) {
      constexpr word upper_lane = word{1} << parquet_layout::lane_cells;
      const word bits = word{1} << parquet_layout::cell_in_lane(hashed, 2 * at) |
                        upper_lane << parquet_layout::cell_in_lane(hashed, 2 * at + 1);
      missing |= bits & ~block[at];
      if constexpr (!std::is_const_v<Word>) block[at] |= bits;
    }
    return (missing == 0) == std::is_const_v<Word>;
  }

  template <class Word>
  [[gnu::flatten]] static void keys(const parquet_layout& probing, std::span<Word> words,
                                    std::span<const digest> digests, bool* answers) {
    probe_keys<word_probes>(probing, words, digests, answers);
  }
};

/// For AVX2 and NEON, which can shift each lane by a count of its own.
struct vector_probes {
  using lanes [[gnu::vector_size(32)]] = std::uint32_t;

  BLOOMERY_BLOCK_VECTORS static bool covers(const lanes& cells, const lanes& bits) noexcept {
#ifdef __x86_64__
    return _mm256_testc_si256(reinterpret_cast<__m256i>(cells), reinterpret_cast<__m256i>(bits)) !=
           0;
#else
    using lane_pairs [[gnu::vector_size(32)]] = word;
    const auto missing = reinterpret_cast<lane_pairs>(bits & ~cells);
    return (missing[0] | missing[1] | missing[2] | missing[3]) == 0;
#endif
  }

  template <class Word>
  BLOOMERY_BLOCK_VECTORS static bool key(const parquet_layout& probing, Word* words,
                                         digest hashed) noexcept {
    lanes products;
    std::memcpy(&products, parquet_layout::salts.data(), sizeof products);
    products *= static_cast<std::uint32_t>(hashed.value);
    const lanes bits = (lanes{} + 1) << (products >> parquet_layout::product_shift);
    Word* const block = block_of(probing, words, hashed);
    lanes cells;
    std::memcpy(&cells, block, sizeof cells);
    const bool present = covers(cells, bits);
    cells |= bits;
    if constexpr (!std::is_const_v<Word>) std::memcpy(block, &cells, sizeof cells);
    return present == std::is_const_v<Word>;
  }

  template <class Word>
  BLOOMERY_BLOCK_VECTORS [[gnu::flatten]] static void keys(const parquet_layout& probing,
                                                           std::span<Word> words,
                                                           std::span<const digest> digests,
                                                           bool* answers) {
    probe_keys<vector_probes>(probing, words, digests, answers);
  }
};

struct parquet_calls {
  bool (*contains)(const parquet_layout&, const word*, digest) noexcept;
  bool (*insert)(const parquet_layout&, word*, digest) noexcept;
  batches<parquet_layout, cell::bit> batch;
};

template <class Probes>
constexpr parquet_calls calls_of{
    .contains = Probes::template key<const word>,
    .insert = Probes::template key<word>,
    .batch = {Probes::template keys<const word>, Probes::template keys<word>, nullptr}};

// A block is 256 bits, so AVX-512 has nothing to add.
constexpr per_cpu<parquet_calls> parquet_table{calls_of<word_probes>, calls_of<vector_probes>};

using parquet_accelerator = accelerator<parquet_layout, cell::bit>;

}  // namespace

const batches<parquet_layout, cell::bit>& parquet_accelerator::batch() {
  return parquet_table.checked().batch;
}

bool parquet_accelerator::contains(const parquet_layout& probing, const word* words,
                                   digest hashed) noexcept {
  return parquet_table.at_hand().contains(probing, words, hashed);
}

bool parquet_accelerator::insert(const parquet_layout& probing, word* words,
                                 digest hashed) noexcept {
  return parquet_table.at_hand().insert(probing, words, hashed);
}

}  // namespace bloomery::kernel
