// A released path; see deprecated.hpp.
#pragma once

#include "bloomery/filter/deprecated.hpp"  // IWYU pragma: export
