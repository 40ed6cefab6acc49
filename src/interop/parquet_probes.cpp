// The kernels for Parquet's layout, for single keys and batches. The scalar kernel treats a block
// as four 64-bit words, and the vector kernel as one 256-bit vector.
//
// Each template serves both operations. With `Word` = `const word` it is a lookup, and answers
// whether the key is present. With `Word` = `word` it is an insert, and answers whether it was new.
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "bloomery/detail/interop/parquet_layout.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#define BLOOMERY_VECTOR_TARGET [[gnu::target("avx2")]]
#else
#define BLOOMERY_VECTOR_TARGET
#endif

namespace bloomery::kernel {
namespace {

using detail::interop::parquet_layout;

constexpr unsigned block_words = parquet_layout::block_cells / word_bits;

template <class Word>
constexpr bool is_lookup = std::is_const_v<Word>;

template <class Word>
Word* block_address(const parquet_layout& layout, Word* words, digest hashed) noexcept {
  return words + layout.block_of(hashed) * block_words;
}

/// Runs `Kernel::probe_one` on each digest, and prefetches the blocks of later digests unless the
/// filter fits in cache. `answers` may be null for an insert. `layout` is passed by value, so that
/// it stays in a register while answers are stored.
template <class Kernel, class Word>
[[gnu::always_inline]] inline void probe_with_prefetch(const parquet_layout layout,
                                                       std::span<Word> words,
                                                       std::span<const digest> digests,
                                                       bool* answers) {
  constexpr std::size_t lookahead = 64;  // Cache lines in flight, as for the built-in layouts.
  const std::size_t prefetch_count = words.size_bytes() > cached_bytes ? digests.size() : 0;
  for (std::size_t i = 0; i < lookahead && i < prefetch_count; ++i) {
    __builtin_prefetch(block_address(layout, words.data(), digests[i]), 0, 2);
  }
  for (std::size_t i = 0; i < digests.size(); ++i) {
    if (i + lookahead < prefetch_count) {
      __builtin_prefetch(block_address(layout, words.data(), digests[i + lookahead]), 0, 2);
    }
    const bool answer = Kernel::probe_one(layout, words.data(), digests[i]);
    if (is_lookup<Word> || answers != nullptr) answers[i] = answer;
  }
}

/// Runs on any CPU. Each 64-bit word holds two lanes.
struct scalar_kernel {
  template <class Word>
  static bool probe_one(const parquet_layout& layout, Word* words, digest hashed) noexcept {
    Word* const block = block_address(layout, words, hashed);
    word missing = 0;
    for (unsigned i = 0; i < block_words; ++i) {
      constexpr word upper_lane = word{1} << parquet_layout::lane_cells;
      const word mask = word{1} << parquet_layout::cell_in_lane(hashed, 2 * i) |
                        upper_lane << parquet_layout::cell_in_lane(hashed, 2 * i + 1);
      missing |= mask & ~block[i];
      if constexpr (!is_lookup<Word>) block[i] |= mask;
    }
    return is_lookup<Word> ? missing == 0 : missing != 0;
  }

  template <class Word>
  [[gnu::flatten]] static void probe_many(const parquet_layout& layout, std::span<Word> words,
                                          std::span<const digest> digests, bool* answers) {
    probe_with_prefetch<scalar_kernel>(layout, words, digests, answers);
  }
};

/// For AVX2 and NEON, which can shift each lane by a count of its own.
struct vector_kernel {
  using block_vector [[gnu::vector_size(32)]] = std::uint32_t;

  /// Returns whether every bit of `mask` is set in `cells`.
  BLOOMERY_VECTOR_TARGET static bool has_all(const block_vector& cells,
                                             const block_vector& mask) noexcept {
#ifdef __x86_64__
    return _mm256_testc_si256(reinterpret_cast<__m256i>(cells), reinterpret_cast<__m256i>(mask)) !=
           0;
#else
    using word_vector [[gnu::vector_size(32)]] = word;
    const auto missing = reinterpret_cast<word_vector>(mask & ~cells);
    return (missing[0] | missing[1] | missing[2] | missing[3]) == 0;
#endif
  }

  template <class Word>
  BLOOMERY_VECTOR_TARGET static bool probe_one(const parquet_layout& layout, Word* words,
                                               digest hashed) noexcept {
    // The specification's `mask`: `parquet_layout::cell_in_lane` for all eight lanes at once.
    block_vector products;
    std::memcpy(&products, parquet_layout::salts.data(), sizeof products);
    products *= static_cast<std::uint32_t>(hashed.value);
    const block_vector mask = (block_vector{} + 1) << (products >> parquet_layout::product_shift);

    Word* const block = block_address(layout, words, hashed);
    block_vector cells;
    std::memcpy(&cells, block, sizeof cells);
    const bool present = has_all(cells, mask);
    cells |= mask;
    if constexpr (!is_lookup<Word>) std::memcpy(block, &cells, sizeof cells);
    return is_lookup<Word> ? present : !present;
  }

  template <class Word>
  BLOOMERY_VECTOR_TARGET [[gnu::flatten]] static void probe_many(const parquet_layout& layout,
                                                                 std::span<Word> words,
                                                                 std::span<const digest> digests,
                                                                 bool* answers) {
    probe_with_prefetch<vector_kernel>(layout, words, digests, answers);
  }
};

/// The functions of one kernel.
struct parquet_entry_points {
  bool (*contains)(const parquet_layout&, const word*, digest) noexcept;
  bool (*insert)(const parquet_layout&, word*, digest) noexcept;
  batches<parquet_layout, cell::bit> batch;  ///< Lookup and insert; bits have no erase.
};

template <class Kernel>
constexpr parquet_entry_points parquet_entry_points_of{
    .contains = Kernel::template probe_one<const word>,
    .insert = Kernel::template probe_one<word>,
    .batch = {Kernel::template probe_many<const word>, Kernel::template probe_many<word>, nullptr}};

// A block is 256 bits, so a CPU with AVX-512 uses the AVX2 kernel too.
constexpr per_cpu<parquet_entry_points> parquet_kernels{parquet_entry_points_of<scalar_kernel>,
                                                        parquet_entry_points_of<vector_kernel>};

using parquet_accelerator = accelerator<parquet_layout, cell::bit>;

}  // namespace

const batches<parquet_layout, cell::bit>& parquet_accelerator::batch() {
  return parquet_kernels.checked().batch;
}

bool parquet_accelerator::contains(const parquet_layout& layout, const word* words,
                                   digest hashed) noexcept {
  return parquet_kernels.for_active_cpu().contains(layout, words, hashed);
}

bool parquet_accelerator::insert(const parquet_layout& layout, word* words,
                                 digest hashed) noexcept {
  return parquet_kernels.for_active_cpu().insert(layout, words, hashed);
}

}  // namespace bloomery::kernel
