// Instantiates the kernels for blocked counters, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<batches<layout::blocked, cell::counter>>;
template struct family<blocked_calls<cell::counter>>;

}  // namespace bloomery::kernel
