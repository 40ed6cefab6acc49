// Compiles the loops once for each CPU, and defines `family`, which collects their entry points.
// Each source in families/ includes this and instantiates `family` for its own structs.
#pragma once

#include "bloomery/detail/kernel/entry_points.hpp"
#include "cpu/portable.hpp"
#ifdef __x86_64__
#include "cpu/avx2.hpp"
#include "cpu/avx512.hpp"
#elif defined(__aarch64__)
#include "cpu/neon.hpp"
#endif

namespace bloomery::kernel {

template <class Calls>
constinit const per_cpu<Calls> family<Calls>::entry_points_by_cpu = {
    portable::loops::of(Calls{}),
#ifdef __x86_64__
    avx2::loops::of(Calls{}),  // For `avx2_slow_deposit`: no loop here uses `pdep`.
    avx2::loops::of(Calls{}),
    avx512::loops::of(Calls{}),
#elif defined(__aarch64__)
    neon::loops::of(Calls{}),
#endif
};

}  // namespace bloomery::kernel
