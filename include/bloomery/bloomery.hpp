// Every filter, with files and archives. Guava, Parquet and Redis have headers of their own.
#pragma once

#include "bloomery/core/version.hpp"  // IWYU pragma: export

#if __cplusplus >= 202002L  // Or the one error above would drown in others.

#include "bloomery/filter/aliases.hpp"      // IWYU pragma: export
#include "bloomery/filter/any_filter.hpp"   // IWYU pragma: export
#include "bloomery/io/archive.hpp"          // IWYU pragma: export
#include "bloomery/io/attach.hpp"           // IWYU pragma: export
#include "bloomery/io/file.hpp"             // IWYU pragma: export
#include "bloomery/kernel/selection.hpp"    // IWYU pragma: export
#include "bloomery/policy/ignore_case.hpp"  // IWYU pragma: export
#include "bloomery/policy/uuid.hpp"         // IWYU pragma: export

#endif
