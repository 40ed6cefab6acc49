// Every filter, with files and archives. Guava, Parquet and Redis have headers of their own.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Before C++20, only the error in version.hpp should be reported.

// This comes first, so that an error about a key type begins with a short list of includes.
#include "bloomery/keyed_filter.hpp"  // IWYU pragma: export

// The rest, in the order of the alphabet.
#include "bloomery/any_filter.hpp"                  // IWYU pragma: export
#include "bloomery/archive.hpp"                     // IWYU pragma: export
#include "bloomery/attach.hpp"                      // IWYU pragma: export
#include "bloomery/bare.hpp"                        // IWYU pragma: export
#include "bloomery/blocked_filter.hpp"              // IWYU pragma: export
#include "bloomery/compact_filter.hpp"              // IWYU pragma: export
#include "bloomery/concurrent_compact_filter.hpp"   // IWYU pragma: export
#include "bloomery/concurrent_counting_filter.hpp"  // IWYU pragma: export
#include "bloomery/concurrent_filter.hpp"           // IWYU pragma: export
#include "bloomery/concurrent_scalable_filter.hpp"  // IWYU pragma: export
#include "bloomery/counting_filter.hpp"             // IWYU pragma: export
#include "bloomery/expiring_filter.hpp"             // IWYU pragma: export
#include "bloomery/file.hpp"                        // IWYU pragma: export
#include "bloomery/format.hpp"                      // IWYU pragma: export
#include "bloomery/kernel.hpp"                      // IWYU pragma: export
#include "bloomery/partitioned_filter.hpp"          // IWYU pragma: export
#include "bloomery/policy/ignore_case.hpp"          // IWYU pragma: export
#include "bloomery/policy/uuid.hpp"                 // IWYU pragma: export
#include "bloomery/scalable_counting_filter.hpp"    // IWYU pragma: export
#include "bloomery/scalable_filter.hpp"             // IWYU pragma: export
#include "bloomery/shard_of.hpp"                    // IWYU pragma: export
#include "bloomery/standard_filter.hpp"             // IWYU pragma: export
#include "bloomery/static_filter.hpp"               // IWYU pragma: export
#include "bloomery/window_filter.hpp"               // IWYU pragma: export

#endif
