// The block probe that single-key calls inline: the widest that the user's compiler flags allow.
// All of them set the same bits.
#pragma once

#include "bloomery/kernel/line_portable.hpp"

#if defined(__AVX512F__) && defined(__AVX512BW__) && defined(__AVX512DQ__) && \
    defined(__AVX512VL__) && defined(__BMI2__)
#include "bloomery/kernel/line_avx512.hpp"
namespace bloomery::kernel {
namespace inlined = avx512;
}
#elif defined(__AVX2__) && defined(__BMI2__)
#include "bloomery/kernel/line_avx2.hpp"
namespace bloomery::kernel {
namespace inlined = avx2;
}
#else
namespace bloomery::kernel {
namespace inlined = portable;
}
#endif
