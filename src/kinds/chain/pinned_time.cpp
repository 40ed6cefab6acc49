#include "bloomery/detail/chain/pinned_time.hpp"

namespace bloomery::detail {

constinit thread_local std::uint64_t* pinned_time::pinned = nullptr;

}  // namespace bloomery::detail
