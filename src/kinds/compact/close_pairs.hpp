// Finding the neighbouring slots of a packed table of which one is a prefix of the other, without
// unpacking it.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "nesting.hpp"
#include "runs.hpp"

namespace bloomery::detail::compact {

/// Compares each slot of a stream with the next, a vector of words at a time.
///
/// Slots straddle words. So a *block* of slots, which begins at a whole byte, is loaded in several
/// *rows* of eight words, each a few bytes on from the last. Every slot lies whole in one of those
/// words.
template <cpu_policy Cpu>
class neighbour_comparer {
 public:
  BLOOMERY_INLINE neighbour_comparer(word width, word count_bits) : width_(width) {
    word step = sizeof(word) / 2;  // In bytes, from one row of a block to the next.
    while (8 * step - 1 + width > word_bits - width % 8) step /= 2;
    const word rows_in_block = sizeof(word) / step;
    const word block_slots = line_bits / width / 8 * 8;
    slots_at_once_ = rows / rows_in_block * block_slots;
    for (word row = 0; row < rows; ++row) {
      row_bytes_[row] = row / rows_in_block * block_slots * width / 8 + row % rows_in_block * step;
    }
    for (word slot = 0; slot < slots_at_once_; ++slot) {
      const word bit = slot % block_slots * width;
      const word window = bit / 8 / step;
      const word row = slot / block_slots * rows_in_block + window % rows_in_block;
      const word at = row * line_words + window / rows_in_block;
      ones_[at] |= word{1} << (bit % (8 * step) + count_bits);
      tops_[at] |= word{1} << (bit % (8 * step) + width - 1);
    }
  }

  /// A bit for each of `count` slots. It is set if the fingerprint of that slot or of the next is a
  /// prefix of the other, and for a few more.
  BLOOMERY_INLINE std::vector<word> find(const word* slots, word count) const {
    std::vector<word> found((count + slots_at_once_) / word_bits + 2);
    for (word first = 0; first < count; first += slots_at_once_) {
      std::array<word, rows * line_words> flags;
      for (word left = compare(slots, first * width_ / 8, flags); left != 0; left &= left - 1) {
        const word at = Cpu::first_one(left);
        const word first_bit = 8 * row_bytes_[at / line_words] + at % line_words * word_bits;
        for (word flagged = flags[at]; flagged != 0; flagged &= flagged - 1) {
          const auto bit = static_cast<std::uint32_t>(first_bit + Cpu::first_one(flagged));
          const word index = first + bit / static_cast<std::uint32_t>(width_);
          found[index / word_bits] |= word{1} << index % word_bits;
        }
      }
    }
    return found;
  }

 private:
  using piece = typename Cpu::piece;
  static constexpr word rows = 8;
  static constexpr word piece_words = sizeof(piece) / sizeof(word);

  /// Flags the top bit of each such slot, and returns a bit for each word that has a flag.
  BLOOMERY_INLINE word compare(const word* slots, word first_byte,
                               std::array<word, rows * line_words>& flags) const {
    piece flagged{};
    piece weights{};
    for (word lane = 0; lane < piece_words; ++lane) weights[lane] = word{1} << lane;
    for (word row = 0; row < rows; ++row) {
#pragma GCC unroll 4
      for (word column = 0; column < line_words; column += piece_words) {
        const word at = row * line_words + column;
        const word byte = first_byte + row_bytes_[row] + column * sizeof(word);
        piece own, next, ones, tops;
        load_vector(own, slots, byte);
        load_vector(next, slots, byte + width_ / 8);
        load_vector(ones, &ones_[at], 0);
        load_vector(tops, &tops_[at], 0);
        next >>= width_ % 8;
        // Taking one from a fingerprint flips its last one and the zeros after that.
        const piece differences = (own ^ next) & ~((own ^ (own - ones)) | (next ^ (next - ones)));
        const piece alike = (differences - ones) & ~differences & tops;
        store(&flags[at], 0, alike);
        flagged |= ~reinterpret_cast<piece>(alike == 0) & weights;
        weights <<= piece_words;
      }
    }
    word all = 0;
    for (word lane = 0; lane < piece_words; ++lane) all |= flagged[lane];
    return all;
  }

  word width_;
  word slots_at_once_;
  std::array<word, rows> row_bytes_{};
  // The lowest and the highest bit of each fingerprint that a word of a row is to compare.
  std::array<word, rows * line_words> ones_{};
  std::array<word, rows * line_words> tops_{};
};

/// As line_policy.hpp describes it, for the runs of a table.
template <cpu_policy Cpu>
BLOOMERY_INLINE void find_close_pairs_in_runs(const table& in, const runs& all,
                                              nesting_counter& found) {
  const word width = in.own.width;
  const word* const slots = all.slots.data() + runs::margin_bits / word_bits;
  const std::vector<word> close =
      neighbour_comparer<Cpu>(width, in.shape.count_bits).find(slots, all.count);
  const auto slot_number = [&](word index) {
    return low_bits(bits_from(slots, index * width), width);
  };
  for (word first = 0, index = 0; index + 1 < all.count && first < all.mark_bits();
       first += window_bits - 1) {
    const word window = bits_from(all.marks.data(), first);
    const word marks = low_bits(window, window_bits - 1);
    // The next slot is of the same quotient if its mark follows at once.
    word pairs = Cpu::deposit(bits_from(close.data(), index), marks) & window >> 1;
    for (; pairs != 0; pairs &= pairs - 1) {
      const word mark = Cpu::first_one(pairs);
      const word lower = index + ones_in(low_bits(marks, mark));
      found.weigh(item{first + mark - lower, slot_number(lower)}, slot_number(lower + 1));
    }
    index += ones_in(marks);
  }
}

}  // namespace bloomery::detail::compact
