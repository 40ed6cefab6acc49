// Instantiates the kernels for classic and partitioned counters, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<batches<layout::scattered, cell::counter>>;
template struct family<scattered_calls<layout::classic, cell::counter>>;
template struct family<scattered_calls<layout::partitioned, cell::counter>>;

}  // namespace bloomery::kernel
