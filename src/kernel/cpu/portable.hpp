// The kernel that every CPU runs: the loops compiled for a vector of one word. Even so they
// prefetch, and avoid branches.
#pragma once

#include "primitives.hpp"

#define BLOOMERY_CPU portable
#define BLOOMERY_KERNEL
#include "../loops/families.hpp"

namespace bloomery::kernel::portable {

using loops = families<scalar_primitives>;

}  // namespace bloomery::kernel::portable
