// The exact counts of 4-bit counters that are *full*, which means that their bits show 15. The
// counts are kept in a hash map beside the cells. Lower counters have no entry in it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/digest.hpp"
#include "bloomery/policy/access.hpp"
#include "bloomery/policy/cell.hpp"

namespace bloomery::kernel {

/// Maps each counter whose bits show 15 to its count. A full counter without an entry is *stuck*:
/// it acts as a saturating counter, and is never lowered, since the number of keys that depend on
/// it is unknown. So losing an entry never loses a key, and a counter sticks if there is no memory
/// for its entry.
///
/// An entry is one word: the cell's number in the high bits, and its count in the remaining low
/// bits. A derived class owns the slots. One thread at a time may use the map, while other threads
/// may go on moving counters between 0 and 14.
class full_count_map {
 public:
  /// The count of a stuck counter.
  static constexpr std::uint64_t unknown = ~std::uint64_t{0};

  /// Adds two counts. The result is `unknown` if either is, or if the sum overflows.
  [[nodiscard]] static constexpr std::uint64_t sum(std::uint64_t a, std::uint64_t b) noexcept {
    return a > unknown - b ? unknown : a + b;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Returns the count of a counter whose bits show `value`, or `unknown` if the counter is stuck.
  [[nodiscard]] std::uint64_t count(std::uint64_t cell, word value) const noexcept;

  /// Records a counter's count. A count that is below 15 or `unknown` leaves the counter without an
  /// entry. The caller changes the counter's bits.
  void set_count(std::uint64_t cell, std::uint64_t count) noexcept;

  // These two add one to a counter and subtract one from it, in both its bits and the map. Each
  // returns the former value of the bits.

  template <access_policy Access = word_access::plain>
  [[gnu::noinline]] word raise(word* words, std::uint64_t cell) noexcept {
    const word value = update_bits<Access>(words, cell, counter::raise);
    if (value + 1 >= counter::max) set_count(cell, sum(count(cell, value), 1));
    return value;
  }

  template <access_policy Access = word_access::plain>
  [[gnu::noinline]] word lower(word* words, std::uint64_t cell) noexcept {
    const word value = update_bits<Access>(words, cell, counter::lower);
    if (value != counter::max) return value;
    const std::uint64_t old_count = count(cell, value);
    if (old_count < max_count_) set_count(cell, old_count - 1);
    if (old_count == counter::max)
      update_bits<Access>(words, cell,
                          [](word cells, unsigned shift) { return cells - (word{1} << shift); });
    return value;
  }

  /// Returns the entries in ascending order, which is their stored form.
  [[nodiscard]] std::vector<word> entries() const;

  /// Fills an empty map with the entries `stored`. Throws `format_error` unless they are in order,
  /// and valid for a slice of `cell_count` cells.
  void restore(std::span<const word> stored, std::uint64_t cell_count);

 protected:
  explicit full_count_map(std::uint64_t cell_count) noexcept;
  full_count_map(const full_count_map&) = default;
  full_count_map(full_count_map&& other) noexcept
      : size_(std::exchange(other.size_, 0)), max_count_(other.max_count_) {}
  full_count_map& operator=(const full_count_map&) = default;
  full_count_map& operator=(full_count_map&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    max_count_ = other.max_count_;
    return *this;
  }
  ~full_count_map() = default;

  /// Returns the slots, which use open addressing with linear probing. A free slot is zero.
  [[nodiscard]] virtual std::span<word> slots() const noexcept = 0;
  /// Replaces the slots by `slot_count` free ones, and passes the old ones to `insert_entries`.
  virtual void rehash(std::size_t slot_count) = 0;

  /// Puts each nonzero word of `entries` into its slot, and leaves the size as it is.
  void insert_entries(std::span<const word> entries) noexcept;
  void reset_size() noexcept { size_ = 0; }

 private:
  using counter = cell::counter;

  /// Applies `step` to a counter's bits, and returns their former value.
  template <access_policy Access, std::invocable<word, unsigned> Step>
  static word update_bits(word* words, std::uint64_t cell, Step step) noexcept {
    const auto shift = static_cast<unsigned>(cell * counter::bits % word_bits);
    const word before = Access::update(words[cell * counter::bits / word_bits],
                                       [&](word cells) { return step(cells, shift); });
    return (before >> shift) & counter::max;
  }

  [[nodiscard]] std::uint64_t cell_of(word entry) const noexcept;
  /// Returns the cell's slot, or else the free slot that the cell would take.
  [[nodiscard]] word* find(std::uint64_t cell) const noexcept;
  void remove(word* slot) noexcept;
  /// Rehashes for `entry_count` entries at a load factor of one half, if there is memory.
  void try_rehash(std::size_t entry_count) noexcept;

  std::size_t size_ = 0;
  /// The highest count of an entry, and so the mask of its count. A count saturates there.
  word max_count_;
};

/// What a kernel needs to raise a *high* counter: one of eight or more, which it recognises by the
/// top bit. A kernel raises any lower counter itself, by a plain addition.
struct counter_sink {
  word* words;  ///< The slice's first word.
  full_count_map* counts;
};

// These two raise counters through `sink`, and return whether all of them were above zero before.
// `raise_high_cell` raises the counter in `*cells` whose lowest bit is `lowest_bit`.
// `raise_high_line` raises the eight counters of `block` that the blocked layout's `pattern` names.

[[gnu::cold]] bool raise_high_cell(word* cells, word lowest_bit, counter_sink sink) noexcept;
[[gnu::cold]] bool raise_high_line(word* block, word pattern, counter_sink sink) noexcept;

}  // namespace bloomery::kernel
