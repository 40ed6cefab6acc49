// Every filter, with files and archives. Guava, Parquet and Redis have headers of their own.
#pragma once

#include "bloomery/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Or the one error above would drown in others.

#include "bloomery/aliases.hpp"             // IWYU pragma: export
#include "bloomery/any_filter.hpp"          // IWYU pragma: export
#include "bloomery/archive.hpp"             // IWYU pragma: export
#include "bloomery/attach.hpp"              // IWYU pragma: export
#include "bloomery/bare.hpp"                // IWYU pragma: export
#include "bloomery/file.hpp"                // IWYU pragma: export
#include "bloomery/kernel.hpp"              // IWYU pragma: export
#include "bloomery/policy/ignore_case.hpp"  // IWYU pragma: export
#include "bloomery/policy/uuid.hpp"         // IWYU pragma: export
#include "bloomery/shard_of.hpp"            // IWYU pragma: export

#endif
