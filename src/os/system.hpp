// Everything that the core library asks of the operating system. None of these headers includes an
// OS header. Of filters they know only `attached_flag_offset`, in replace.hpp.
//
// Sources named *_posix.cpp and *_windows.cpp implement them for one system each, and compile to
// nothing on the other. posix_file.hpp and windows_file.hpp are what those sources have in common.
#pragma once

#include "file.hpp"              // IWYU pragma: export
#include "fork.hpp"              // IWYU pragma: export
#include "io_error.hpp"          // IWYU pragma: export
#include "mapping.hpp"           // IWYU pragma: export
#include "memory.hpp"            // IWYU pragma: export
#include "replace.hpp"           // IWYU pragma: export
#include "standard_streams.hpp"  // IWYU pragma: export
