// The kernel for every CPU: a vector of one word. It still prefetches, and avoids branches.
#pragma once

#include "primitives.hpp"

#define BLOOMERY_CPU portable
#define BLOOMERY_KERNEL
#include "../loops/families.hpp"

namespace bloomery::kernel::portable {

using loops = families<one_word>;

}  // namespace bloomery::kernel::portable
