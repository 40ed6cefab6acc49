// Instantiates the kernels for merging and counting whole arrays, for every CPU.
#include "../every_cpu.hpp"

namespace bloomery::kernel {

template struct family<sweeps<cell::bit>>;
template struct family<sweeps<cell::counter>>;

}  // namespace bloomery::kernel
