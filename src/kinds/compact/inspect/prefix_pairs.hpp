// Finding the adjacent slots of a packed table where one fingerprint is a prefix of the other,
// without unpacking the table. `estimated_size` uses this to count such a pair as one key.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "../bulk/flat_runs.hpp"
#include "nesting.hpp"

namespace bloomery::detail::compact {

/// Compares each slot of a bit-packed array with the next slot, a vector of words at a time.
///
/// Slots straddle words. So a *block* of slots, which begins at a whole byte, is loaded as several
/// *rows* of eight words, each starting a few bytes after the previous row. Every slot lies wholly
/// within a word of some row, and is compared there. One *step* compares eight rows, which are one
/// or more blocks.
template <cpu_policy Cpu>
class neighbour_comparer {
 public:
  BLOOMERY_INLINE neighbour_comparer(word width, word count_bits) : width_(width) {
    word row_stride = sizeof(word) / 2;  // In bytes, from one row of a block to the next.
    while (8 * row_stride - 1 + width > word_bits - width % 8) row_stride /= 2;
    const word rows_in_block = sizeof(word) / row_stride;
    const word block_slots = line_bits / width / 8 * 8;
    slots_per_step_ = rows / rows_in_block * block_slots;
    for (word row = 0; row < rows; ++row) {
      row_bytes_[row] =
          row / rows_in_block * block_slots * width / 8 + row % rows_in_block * row_stride;
    }
    for (word slot = 0; slot < slots_per_step_; ++slot) {
      const word bit = slot % block_slots * width;
      const word window = bit / 8 / row_stride;
      const word row = slot / block_slots * rows_in_block + window % rows_in_block;
      const word word_index = row * line_words + window / rows_in_block;
      lsbs_[word_index] |= word{1} << (bit % (8 * row_stride) + count_bits);
      msbs_[word_index] |= word{1} << (bit % (8 * row_stride) + width - 1);
    }
  }

  /// Returns a bitmap over `count` slots. Bit i is set if the fingerprint of slot i or slot i + 1
  /// is a prefix of the other. A few other bits may be set too.
  BLOOMERY_INLINE std::vector<word> find(const word* slots, word count) const {
    std::vector<word> candidates((count + slots_per_step_) / word_bits + 2);
    for (word first = 0; first < count; first += slots_per_step_) {
      std::array<word, rows * line_words> flags;
      for (word pending = compare(slots, first * width_ / 8, flags); pending != 0;
           pending &= pending - 1) {
        const word word_index = Cpu::first_one(pending);
        const word first_bit =
            8 * row_bytes_[word_index / line_words] + word_index % line_words * word_bits;
        for (word flagged = flags[word_index]; flagged != 0; flagged &= flagged - 1) {
          const auto bit = static_cast<std::uint32_t>(first_bit + Cpu::first_one(flagged));
          const word index = first + bit / static_cast<std::uint32_t>(width_);
          candidates[index / word_bits] |= word{1} << index % word_bits;
        }
      }
    }
    return candidates;
  }

 private:
  using word_vector = typename Cpu::word_vector;
  static constexpr word rows = 8;
  static constexpr word vector_words = sizeof(word_vector) / sizeof(word);

  /// Compares one step's slots from `first_byte` on. Sets the top bit of each candidate slot in
  /// `flags`, and returns a bit for each word of `flags` that is not zero.
  BLOOMERY_INLINE word compare(const word* slots, word first_byte,
                               std::array<word, rows * line_words>& flags) const {
    word_vector flagged{};
    word_vector weights{};
    for (word lane = 0; lane < vector_words; ++lane) weights[lane] = word{1} << lane;
    for (word row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (word column = 0; column < line_words; column += vector_words) {
        const word word_index = row * line_words + column;
        const word byte = first_byte + row_bytes_[row] + column * sizeof(word);
        word_vector current, next, lsbs, msbs;
        load_vector(current, slots, byte);
        load_vector(next, slots, byte + width_ / 8);
        load_vector(lsbs, &lsbs_[word_index], 0);
        load_vector(msbs, &msbs_[word_index], 0);
        next >>= width_ % 8;
        // Subtracting one from a fingerprint flips its terminator and the zeros after that, which
        // gives the bits to ignore.
        const word_vector differences =
            (current ^ next) & ~((current ^ (current - lsbs)) | (next ^ (next - lsbs)));
        const word_vector is_prefix = (differences - lsbs) & ~differences & msbs;
        store(&flags[word_index], 0, is_prefix);
        flagged |= ~reinterpret_cast<word_vector>(is_prefix == 0) & weights;
        weights <<= vector_words;
      }
    }
    word mask = 0;
    for (word lane = 0; lane < vector_words; ++lane) mask |= flagged[lane];
    return mask;
  }

  word width_;
  word slots_per_step_;
  std::array<word, rows> row_bytes_{};  ///< The byte offset of each row.
  // The lowest and the highest bit of each fingerprint that a word of a row compares.
  std::array<word, rows * line_words> lsbs_{};
  std::array<word, rows * line_words> msbs_{};
};

/// Implements `find_prefix_pairs` of line_policy.hpp: passes to `counter` the candidate pairs whose
/// two slots are in the same run.
template <cpu_policy Cpu>
BLOOMERY_INLINE void find_prefix_pairs_in_runs(const hash_table& table, const flat_runs& runs,
                                               nesting_counter& counter) {
  const word width = table.line_shape.width;
  const word* const slots = runs.slots.data() + flat_runs::margin_bits / word_bits;
  const std::vector<word> candidates =
      neighbour_comparer<Cpu>(width, table.shape.count_bits).find(slots, runs.count);
  const auto slot_value = [&](word index) {
    return low_bits(bits_from(slots, index * width), width);
  };
  for (word first = 0, index = 0; index + 1 < runs.count && first < runs.mark_bits();
       first += window_bits - 1) {
    const word window = bits_from(runs.marks.data(), first);
    const word marks = low_bits(window, window_bits - 1);
    // The next slot is in the same run if its mark is the very next bit.
    word pairs = Cpu::deposit(bits_from(candidates.data(), index), marks) & window >> 1;
    for (; pairs != 0; pairs &= pairs - 1) {
      const word mark = Cpu::first_one(pairs);
      const word lower = index + popcount(low_bits(marks, mark));
      counter.add_pair(tagged_slot{first + mark - lower, slot_value(lower)}, slot_value(lower + 1));
    }
    index += popcount(marks);
  }
}

}  // namespace bloomery::detail::compact
