// Run-time CPU dispatch: the one choice of instruction set, and `per_cpu`, through which each
// family of loops follows that choice. A *family* is a set of loops that are called through one
// struct of function pointers, its *entry points*.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <initializer_list>

namespace bloomery::kernel {

/// The levels of CPU that have code of their own. Each can run the code of the levels before it.
enum class cpu : std::size_t {
  portable,
#ifdef __x86_64__
  avx2_slow_deposit,  ///< AMD before Zen 3, whose `pdep` takes hundreds of cycles.
  avx2,               ///< With BMI, BMI2 and POPCNT.
  avx512,
#elif defined(__aarch64__)
  neon,
#endif
  count
};

/// The level in use, which this machine can always run. It is `portable` until the library has
/// chosen, before `main`. It only indexes constants, so relaxed order is enough.
extern std::atomic<cpu> active_cpu;

/// Chooses the level, unless that is done. Throws `std::invalid_argument` for a bad
/// BLOOMERY_KERNEL.
void choose_cpu();

/// The entry points `Calls` of one family of loops, for each `cpu`. A family defines its `per_cpu`
/// in an object file of its own, so that a program links only the loops that it can call.
template <class Calls>
class per_cpu {
 public:
  /// Takes a `Calls` for each level, in the order of `cpu`. If the list is shorter than that, its
  /// last element also serves all higher levels.
  consteval per_cpu(std::initializer_list<Calls> by_level) {
    for (std::size_t level = 0; level < calls_.size(); ++level) {
      calls_[level] = by_level.begin()[std::min(level, by_level.size() - 1)];
    }
  }

  /// Returns the entry points of the active CPU. It does not call `choose_cpu`, which would cost
  /// too much for a single key.
  [[nodiscard, gnu::always_inline]] const Calls& for_active_cpu() const noexcept {
    return calls_[static_cast<std::size_t>(active_cpu.load(std::memory_order_relaxed))];
  }

  /// Returns the entry points of the active CPU, for a batch. Throws as `choose_cpu` does.
  [[nodiscard]] const Calls& checked() const {
    choose_cpu();
    return for_active_cpu();
  }

 private:
  std::array<Calls, static_cast<std::size_t>(cpu::count)> calls_{};
};

}  // namespace bloomery::kernel
