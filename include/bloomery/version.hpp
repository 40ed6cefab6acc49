// The library's version, and the language that it needs.
#pragma once

/// As Boost counts: major * 100000 + minor * 100 + patch.
#define BLOOMERY_VERSION 100200

#if __cplusplus < 202002L
#error "Bloomery needs C++20: compile with -std=c++20"
#endif
