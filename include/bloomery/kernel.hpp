// Reports and overrides the kernel: the instruction set whose code the filters run. Every kernel
// gives the same words and the same answers.
#pragma once

#include <string_view>
#include <vector>

namespace bloomery {

/// Returns the kernel in use: "avx512", "avx2", "neon" or "portable". That is the best one that
/// this machine runs, unless the environment variable BLOOMERY_KERNEL names another. If the
/// variable names a kernel that is unknown or does not run here, this function and every batch that
/// uses a kernel throw `std::invalid_argument`, until `use_kernel` chooses another.
[[nodiscard]] std::string_view kernel_name();

/// Returns the kernels that this machine runs, best first.
[[nodiscard]] std::vector<std::string_view> supported_kernels();

/// Switches to the kernel `name`, which is safe at any time and from any thread. An existing
/// blocked or static filter that inlines vector code for single keys goes on using that code.
/// Throws `std::invalid_argument` unless `name` is one of `supported_kernels()`.
void use_kernel(std::string_view name);

}  // namespace bloomery
