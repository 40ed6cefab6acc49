#include "bloomery/detail/kernel/shared_lines.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <thread>

#include "../policy/sizing.hpp"
#include "cpu/bit_block.hpp"

namespace bloomery::kernel {
namespace {

using layout::blocked;

/// For the one writer that holds the lock, beside readers that hold none.
struct under_lock : word_access::atomic {
  template <std::invocable<word> Change>
  static word update(word& target, Change change) noexcept {
    const word before = load(target);
    __atomic_store_n(&target, change(before), __ATOMIC_RELEASE);
    return before;
  }
};

using line = bit_block<word_bits, under_lock>;
using narrow = bit_block<narrow_lane_bits, under_lock>;

word& lock_of(std::span<word> locks, std::size_t at) noexcept {
  return locks[at / line::words & (locks.size() - 1)];
}

/// A holder leaves within nanoseconds, unless it lost its core: then it needs ours.
[[gnu::noinline]] void wait_for(word& lock) noexcept {
  for (int spins = 0; word_access::atomic::load(lock) != 0; ++spins) {
    if (spins > 200) std::this_thread::yield();
  }
}

void acquire(word& lock) noexcept {
  while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) wait_for(lock);
}

void release(word& lock) noexcept { __atomic_store_n(&lock, 0, __ATOMIC_RELEASE); }

/// A lock that another core held last has to be taken from that core's cache, not only copied.
[[gnu::always_inline]] inline void fetch_to_write(const word& target) {
#ifdef __x86_64__
  asm("prefetchw %0" : : "m"(target));  // The builtin needs a flag that no plain build has.
#else
  __builtin_prefetch(&target, 1);
#endif
}

template <class Block>
[[gnu::always_inline]] inline bool test(const blocked& probing, const word* words, digest hashed) {
  return probing.probe_blocks(hashed, [words](std::uint64_t block, word pattern) {
    return Block::test(words + block * Block::words, pattern);
  });
}

/// All of a key's locks are held at once, so that one racer finds all that was clear. They are
/// taken in order, so that no two keys wait for each other.
template <class Block>
[[gnu::noinline]] bool raise_all(const blocked& probing, word* words, std::span<word> locks,
                                 digest hashed) {
  std::array<word*, layout::max_probes / blocked::lanes> held{};
  auto* end = held.data();
  probing.probe_blocks(hashed, [&](std::uint64_t block, word /*pattern*/) {
    // An insertion sort that has no branch to mispredict.
    word* lock = &lock_of(locks, block * Block::words);
    for (word*& each : std::span(held.data(), end)) {
      word* const lower = std::min(each, lock);
      lock = std::max(each, lock);
      each = lower;
    }
    *end++ = lock;
    return true;
  });
  end = std::unique(held.data(), end);
  for (word* const lock : std::span(held.data(), end)) acquire(*lock);
  bool present = true;
  probing.probe_blocks(hashed, [&](std::uint64_t block, word pattern) {
    present &= Block::raise(words + block * Block::words, pattern);
    return true;
  });
  for (word* const lock : std::span(held.data(), end)) release(*lock);
  return !present;
}

// The lookup comes first: a repeat then writes nothing, and no lock is held during a cache miss.
// The two cases are apart, so that each saves only the registers that it needs.

template <class Block>
[[gnu::noinline]] bool insert_one_block(const blocked& probing, word* words, std::span<word> locks,
                                        digest hashed) {
  const std::size_t at = probing.first_block(hashed) * Block::words;
  word pattern = blocked::pattern_of(hashed.value);
  if (Block::test(words + at, pattern)) return false;
  word& lock = lock_of(locks, at);
  acquire(lock);
  asm("" : "+r"(pattern));  // Finding its eight shifts again is cheaper than spilling them.
  const bool present = Block::raise(words + at, pattern);
  release(lock);
  return !present;
}

template <class Block>
[[gnu::noinline]] bool insert_blocks(const blocked& probing, word* words, std::span<word> locks,
                                     digest hashed) {
  return !test<Block>(probing, words, hashed) && raise_all<Block>(probing, words, locks, hashed);
}

template <class Block>
[[gnu::always_inline]] inline bool insert(const blocked& probing, word* words,
                                          std::span<word> locks, digest hashed) {
  return probing.blocks_per_key == 1 ? insert_one_block<Block>(probing, words, locks, hashed)
                                     : insert_blocks<Block>(probing, words, locks, hashed);
}

/// Calls `use` with the number of each digest, once its lines have had time to arrive.
template <class Block, std::invocable<std::size_t> Use>
[[gnu::always_inline]] inline void in_turn(const blocked& probing, const word* words,
                                           std::span<word> locks, std::span<const digest> digests,
                                           Use use) {
  constexpr std::size_t ahead = 48;
  for (std::size_t at = 0; at < digests.size() + ahead; ++at) {
    if (at < digests.size()) {
      blocked::cursor next(probing, digests[at]);
      do {
        __builtin_prefetch(words + next.block * Block::words, 0, 2);
        if (!locks.empty()) fetch_to_write(lock_of(locks, next.block * Block::words));
      } while (next.advance(probing, digests[at]));
    }
    if (at >= ahead) use(at - ahead);
  }
}

template <class Block>
void test_all(const blocked probing, const word* words, std::span<const digest> digests,
              bool* answers) {
  in_turn<Block>(probing, words, {}, digests,
                 [&](std::size_t at) { answers[at] = test<Block>(probing, words, digests[at]); });
}

template <class Block>
void insert_all(const blocked probing, word* words, std::span<word> locks,
                std::span<const digest> digests, bool* answers) {
  in_turn<Block>(probing, words, locks, digests, [&](std::size_t at) {
    const bool was_new = insert<Block>(probing, words, locks, digests[at]);
    if (answers != nullptr) answers[at] = was_new;
  });
}

bool is_narrow(const blocked& probing) noexcept { return probing.lane_cells != word_bits; }

}  // namespace

line_guard::line_guard(std::span<word> locks, std::size_t at) noexcept : lock_(lock_of(locks, at)) {
  acquire(lock_);
}

line_guard::~line_guard() { release(lock_); }

std::size_t lock_count(std::size_t words) noexcept {
  return std::bit_floor(std::clamp<std::size_t>(words / 64, 1, 8192));
}

bool shared_contains(const blocked& probing, const word* words, digest hashed) noexcept {
  return is_narrow(probing) ? test<narrow>(probing, words, hashed)
                            : test<line>(probing, words, hashed);
}

void shared_contains(const blocked& probing, const word* words, std::span<const digest> digests,
                     bool* answers) noexcept {
  (is_narrow(probing) ? test_all<narrow> : test_all<line>)(probing, words, digests, answers);
}

bool locked_insert(const blocked& probing, word* words, std::span<word> locks,
                   digest hashed) noexcept {
  return is_narrow(probing) ? insert<narrow>(probing, words, locks, hashed)
                            : insert<line>(probing, words, locks, hashed);
}

void locked_insert(const blocked& probing, word* words, std::span<word> locks,
                   std::span<const digest> digests, bool* answers) noexcept {
  (is_narrow(probing) ? insert_all<narrow> : insert_all<line>)(probing, words, locks, digests,
                                                               answers);
}

}  // namespace bloomery::kernel
