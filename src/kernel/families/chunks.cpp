// Instantiates the kernels for hashing and compacting chunks, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<chunk_calls>;

}  // namespace bloomery::kernel
