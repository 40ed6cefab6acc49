// Detects the CPU's instruction sets, and chooses the kernel by them or by name.
#include "bloomery/kernel.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <iomanip>
#include <iterator>
#include <stdexcept>
#include <string>

#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/error.hpp"

namespace bloomery {
namespace {

using kernel::cpu;

// `kernel_names` has the name of each level of `cpu`. Two levels may share a name.
#ifdef __x86_64__
constexpr std::array<std::string_view, 4> kernel_names{"portable", "avx2", "avx2", "avx512"};

// The compiler's check includes whether the operating system saves the wide registers.
cpu best_cpu() {
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                        __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  if (!has_avx2) return cpu::portable;
  if (has_avx512) return cpu::avx512;
  const bool deposits_slowly = __builtin_cpu_is("amdfam15h") || __builtin_cpu_is("amdfam17h");
  return deposits_slowly ? cpu::avx2_slow_deposit : cpu::avx2;
}
#elif defined(__aarch64__)
constexpr std::array<std::string_view, 2> kernel_names{"portable", "neon"};

cpu best_cpu() { return cpu::neon; }
#else
constexpr std::array<std::string_view, 1> kernel_names{"portable"};

cpu best_cpu() { return cpu::portable; }
#endif

constinit std::atomic<bool> cpu_is_chosen{false};

std::string_view name_of(cpu level) { return kernel_names[static_cast<std::size_t>(level)]; }

/// Returns the best level called `name` that this machine runs. Throws `std::invalid_argument` if
/// there is none, naming `origin` as the source of the name.
cpu cpu_named(std::string_view name, std::string_view origin) {
  for (auto end = static_cast<std::size_t>(best_cpu()) + 1; end != 0; --end) {
    if (kernel_names[end - 1] == name) return static_cast<cpu>(end - 1);
  }
  std::string supported;
  for (const std::string_view other : supported_kernels()) supported.append(" ").append(other);
  detail::fail<std::invalid_argument>(origin, " names the kernel ", std::quoted(name),
                                      ", but this machine runs only:", supported);
}

// Single-key calls never choose a kernel, so this initialiser chooses before `main`.
[[maybe_unused]] const bool chosen_at_startup = [] {
  try {
    kernel::choose_cpu();
  } catch (const std::invalid_argument&) {
    return false;  // Batches call `choose_cpu` again, and throw the error.
  }
  return true;
}();

}  // namespace

constinit std::atomic<cpu> kernel::active_cpu{cpu::portable};

void kernel::choose_cpu() {
  if (cpu_is_chosen) return;
  const char* const forced = std::getenv("BLOOMERY_KERNEL");
  const bool is_forced = forced != nullptr && *forced != '\0';
  active_cpu = is_forced ? cpu_named(forced, "BLOOMERY_KERNEL") : best_cpu();
  cpu_is_chosen = true;
}

std::string_view kernel_name() {
  kernel::choose_cpu();
  return name_of(kernel::active_cpu);
}

std::vector<std::string_view> supported_kernels() {
  std::vector<std::string_view> supported;
  std::unique_copy(kernel_names.rend() - static_cast<std::ptrdiff_t>(best_cpu()) - 1,
                   kernel_names.rend(), std::back_inserter(supported));
  return supported;
}

void use_kernel(std::string_view name) {
  kernel::active_cpu = cpu_named(name, "use_kernel");
  cpu_is_chosen = true;
}

}  // namespace bloomery
