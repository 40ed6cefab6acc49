// Blocked bits for many threads: lock-free lookups, and inserts under the spin locks of the cache
// lines that they write.
#include "bloomery/detail/kernel/concurrent_blocks.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <thread>

#include "../policy/sizing.hpp"
#include "cpu/bit_block.hpp"

namespace bloomery::kernel {
namespace {

using layout::blocked;

/// The access policy of the one writer that holds a line's lock. It needs no compare-and-swap, but
/// its stores are atomic because readers take no lock.
struct locked_access : word_access::atomic {
  template <std::invocable<word> Change>
  static word update(word& target, Change change) noexcept {
    const word before = load(target);
    __atomic_store_n(&target, change(before), __ATOMIC_RELEASE);
    return before;
  }
};

using line_block = bit_block<word_bits, locked_access>;
using narrow_block = bit_block<narrow_lane_bits, locked_access>;

word& lock_of(std::span<word> locks, std::size_t word_index) noexcept {
  return locks[word_index / line_block::words & (locks.size() - 1)];
}

/// Spins until `lock` is free. A holder unlocks within nanoseconds unless it was preempted, and
/// then it needs this thread to yield.
[[gnu::noinline]] void wait_for(word& lock) noexcept {
  for (int spins = 0; word_access::atomic::load(lock) != 0; ++spins) {
    if (spins > 200) std::this_thread::yield();
  }
}

void acquire(word& lock) noexcept {
  while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE) != 0) wait_for(lock);
}

void release(word& lock) noexcept { __atomic_store_n(&lock, 0, __ATOMIC_RELEASE); }

/// Prefetches a lock for writing. Its line has to be taken out of the cache of the CPU that held
/// the lock last, and not only copied.
[[gnu::always_inline]] inline void prefetch_for_write(const word& target) {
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

/// Sets the bits of a key with several blocks, and returns true if one was clear. It holds all of
/// the key's locks at once, so that exactly one of several racing threads finds the key new. It
/// takes them in the order of their addresses, which rules out deadlock.
template <class Block>
[[gnu::noinline]] bool raise_under_locks(const blocked& probing, word* words, std::span<word> locks,
                                         digest hashed) {
  std::array<word*, layout::max_probes / blocked::lanes> key_locks{};
  auto* end = key_locks.data();
  probing.probe_blocks(hashed, [&](std::uint64_t block, word /*pattern*/) {
    // An insertion sort that has no branch to mispredict.
    word* lock = &lock_of(locks, block * Block::words);
    for (word*& sorted : std::span(key_locks.data(), end)) {
      word* const lower = std::min(sorted, lock);
      lock = std::max(sorted, lock);
      sorted = lower;
    }
    *end++ = lock;
    return true;
  });
  end = std::unique(key_locks.data(), end);
  for (word* const lock : std::span(key_locks.data(), end)) acquire(*lock);
  bool present = true;
  probing.probe_blocks(hashed, [&](std::uint64_t block, word pattern) {
    present &= Block::raise(words + block * Block::words, pattern);
    return true;
  });
  for (word* const lock : std::span(key_locks.data(), end)) release(*lock);
  return !present;
}

// Both inserts look the key up first. A repeated key then writes nothing, and the key's first block
// is in the cache before any lock is taken. The inserts are separate functions, so that each saves
// only the registers that it needs.

template <class Block>
[[gnu::noinline]] bool insert_one_block(const blocked& probing, word* words, std::span<word> locks,
                                        digest hashed) {
  const std::size_t index = probing.first_block(hashed) * Block::words;
  word pattern = blocked::pattern_of(hashed.value);
  if (Block::test(words + index, pattern)) return false;
  word& lock = lock_of(locks, index);
  acquire(lock);
  asm("" : "+r"(pattern));  // Recomputing its eight shifts is cheaper than spilling them.
  const bool present = Block::raise(words + index, pattern);
  release(lock);
  return !present;
}

template <class Block>
[[gnu::noinline]] bool insert_blocks(const blocked& probing, word* words, std::span<word> locks,
                                     digest hashed) {
  return !test<Block>(probing, words, hashed) &&
         raise_under_locks<Block>(probing, words, locks, hashed);
}

template <class Block>
[[gnu::always_inline]] inline bool insert(const blocked& probing, word* words,
                                          std::span<word> locks, digest hashed) {
  return probing.blocks_per_key == 1 ? insert_one_block<Block>(probing, words, locks, hashed)
                                     : insert_blocks<Block>(probing, words, locks, hashed);
}

/// Calls `process` with the index of each digest, some time after prefetching its cache lines and,
/// unless `locks` is empty, their locks.
template <class Block, std::invocable<std::size_t> Process>
[[gnu::always_inline]] inline void for_each_prefetched(const blocked& probing, const word* words,
                                                       std::span<word> locks,
                                                       std::span<const digest> digests,
                                                       Process process) {
  constexpr std::size_t distance = 48;
  for (std::size_t index = 0; index < digests.size() + distance; ++index) {
    if (index < digests.size()) {
      blocked::cursor cursor_ahead(probing, digests[index]);
      do {
        __builtin_prefetch(words + cursor_ahead.block * Block::words, 0, 2);
        if (!locks.empty()) prefetch_for_write(lock_of(locks, cursor_ahead.block * Block::words));
      } while (cursor_ahead.advance(probing, digests[index]));
    }
    if (index >= distance) process(index - distance);
  }
}

template <class Block>
void test_chunk(const blocked probing, const word* words, std::span<const digest> digests,
                bool* answers) {
  for_each_prefetched<Block>(probing, words, {}, digests, [&](std::size_t index) {
    answers[index] = test<Block>(probing, words, digests[index]);
  });
}

template <class Block>
void insert_chunk(const blocked probing, word* words, std::span<word> locks,
                  std::span<const digest> digests, bool* answers) {
  for_each_prefetched<Block>(probing, words, locks, digests, [&](std::size_t index) {
    const bool was_new = insert<Block>(probing, words, locks, digests[index]);
    if (answers != nullptr) answers[index] = was_new;
  });
}

bool is_narrow(const blocked& probing) noexcept { return probing.lane_cells != word_bits; }

}  // namespace

line_guard::line_guard(std::span<word> locks, std::size_t word_index) noexcept
    : lock_(lock_of(locks, word_index)) {
  acquire(lock_);
}

line_guard::~line_guard() { release(lock_); }

std::size_t lock_count(std::size_t word_count) noexcept {
  return std::bit_floor(std::clamp<std::size_t>(word_count / 64, 1, 8192));
}

bool atomic_contains(const blocked& probing, const word* words, digest hashed) noexcept {
  return is_narrow(probing) ? test<narrow_block>(probing, words, hashed)
                            : test<line_block>(probing, words, hashed);
}

void atomic_contains(const blocked& probing, const word* words, std::span<const digest> digests,
                     bool* answers) noexcept {
  (is_narrow(probing) ? test_chunk<narrow_block> : test_chunk<line_block>)(probing, words, digests,
                                                                           answers);
}

bool locked_insert(const blocked& probing, word* words, std::span<word> locks,
                   digest hashed) noexcept {
  return is_narrow(probing) ? insert<narrow_block>(probing, words, locks, hashed)
                            : insert<line_block>(probing, words, locks, hashed);
}

void locked_insert(const blocked& probing, word* words, std::span<word> locks,
                   std::span<const digest> digests, bool* answers) noexcept {
  (is_narrow(probing) ? insert_chunk<narrow_block>
                      : insert_chunk<line_block>)(probing, words, locks, digests, answers);
}

}  // namespace bloomery::kernel
