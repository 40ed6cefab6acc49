// A released path; see deprecated.hpp.
#pragma once

#include "bloomery/filter/fixed/slice.hpp"  // IWYU pragma: export
