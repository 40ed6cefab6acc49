// Makes the table of any family of the loops in this folder. A source instantiates `family`.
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
constinit const per_cpu<Calls> family<Calls>::table = {
    portable::loops::of(Calls{}),
#ifdef __x86_64__
    avx2::loops::of(Calls{}),  // No loop here deposits bits.
    avx2::loops::of(Calls{}),
    avx512::loops::of(Calls{}),
#elif defined(__aarch64__)
    neon::loops::of(Calls{}),
#endif
};

}  // namespace bloomery::kernel
