// Instantiates the kernels for blocked bits, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<batches<layout::blocked, cell::bit>>;
template struct family<blocked_calls<cell::bit>>;
template struct family<fused_batches>;

}  // namespace bloomery::kernel
