#include "bloomery/error.hpp"

#include <new>

namespace bloomery::detail {

void throw_in_library(const std::invalid_argument& error) { throw error; }
void throw_in_library(const std::length_error& error) { throw error; }
void throw_in_library(const format_error& error) { throw error; }
void throw_bad_alloc() { throw std::bad_alloc(); }

}  // namespace bloomery::detail
