// The library's version, and a check that the compiler is in C++20 mode.
#pragma once

/// In the form of `BOOST_VERSION`: major * 100000 + minor * 100 + patch.
#define BLOOMERY_VERSION 100300

#if __cplusplus < 202002L
#error "Bloomery needs C++20: compile with -std=c++20"
#endif
