// Lookups and inserts in a slice of bits in the blocked layout that many threads use at once. A
// lookup reads atomic words and never locks. An insert takes the spin lock of each cache line that
// it writes, which costs less than eight compare-and-swaps.
#pragma once

#include <cstddef>
#include <span>

#include "bloomery/digest.hpp"
#include "bloomery/policy/blocked_layout.hpp"

namespace bloomery::kernel {

/// Holds, while it lives, the spin lock that guards the word at `word_index`. The number of `locks`
/// is a power of two, and line n has lock n modulo that number. A free lock is zero.
class line_guard {
 public:
  line_guard(std::span<word> locks, std::size_t word_index) noexcept;
  line_guard(const line_guard&) = delete;
  line_guard& operator=(const line_guard&) = delete;
  ~line_guard();

 private:
  word& lock_;
};

/// Returns the number of locks for a slice: a sixty-fourth of its words, rounded down to a power of
/// two, but at least 1 and at most 8,192.
[[nodiscard]] std::size_t lock_count(std::size_t word_count) noexcept;

// These do what a slice's `contains` and `insert` do. Of threads that race to insert one new
// digest, exactly one gets true.

[[nodiscard]] bool atomic_contains(const layout::blocked& probing, const word* words,
                                   digest hashed) noexcept;
void atomic_contains(const layout::blocked& probing, const word* words,
                     std::span<const digest> digests, bool* answers) noexcept;

bool locked_insert(const layout::blocked& probing, word* words, std::span<word> locks,
                   digest hashed) noexcept;
void locked_insert(const layout::blocked& probing, word* words, std::span<word> locks,
                   std::span<const digest> digests, bool* answers) noexcept;

}  // namespace bloomery::kernel
