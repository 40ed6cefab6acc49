// Instantiates the kernels for classic and partitioned bits, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<batches<layout::scattered, cell::bit>>;
template struct family<scattered_calls<layout::classic, cell::bit>>;
template struct family<scattered_calls<layout::partitioned, cell::bit>>;

}  // namespace bloomery::kernel
