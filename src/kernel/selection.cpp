#include "bloomery/kernel/selection.hpp"

#include <array>
#include <atomic>
#include <cstdlib>
#include <iomanip>
#include <stdexcept>
#include <string>

#include "bloomery/core/error.hpp"
#include "kernels.hpp"

namespace bloomery {
namespace {

struct candidate {
  std::string_view name;
  const kernel::table* entry_points;
  bool (*runs_here)();
};

#ifdef __x86_64__
// The compiler's check includes whether the operating system saves the wide registers.
bool has_avx2() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}

bool has_avx512() {
  return has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

constexpr std::array candidates = {
#ifdef __x86_64__
    candidate{"avx512", &kernel::avx512_table, has_avx512},
    candidate{"avx2", &kernel::avx2_table, has_avx2},
#endif
    candidate{"portable", &kernel::portable_table, [] { return true; }}};

// It only ever points at constants, so relaxed order would do; the default costs a load no more.
std::atomic<const candidate*> chosen{nullptr};

const candidate& find(std::string_view name, std::string_view asked_by) {
  std::string names;
  for (const candidate& each : candidates) {
    if (!each.runs_here()) continue;
    if (each.name == name) return each;
    (names += ' ') += each.name;
  }
  detail::fail<std::invalid_argument>(asked_by, " names the kernel ", std::quoted(name),
                                      ", but this machine runs only:", names);
}

const candidate& current() {
  const candidate* choice = chosen.load();
  if (choice != nullptr) return *choice;
  const char* const forced = std::getenv("BLOOMERY_KERNEL");
  const bool is_forced = forced != nullptr && *forced != '\0';
  const candidate& first = find(is_forced ? forced : supported_kernels()[0], "BLOOMERY_KERNEL");
  return chosen.compare_exchange_strong(choice, &first) ? first : *choice;
}

}  // namespace

std::string_view kernel_name() { return current().name; }

std::vector<std::string_view> supported_kernels() {
  std::vector<std::string_view> names;
  for (const candidate& each : candidates) {
    if (each.runs_here()) names.push_back(each.name);
  }
  return names;
}

void use_kernel(std::string_view name) { chosen.store(&find(name, "use_kernel")); }

const kernel::table& kernel::active() { return *current().entry_points; }

}  // namespace bloomery
