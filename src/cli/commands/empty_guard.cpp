// Opens the filter that is about to be replaced, to see whether it has keys.
#include "empty_guard.hpp"

#include <stdexcept>

#include "../filters/open_filter.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

bool is_filter_with_keys(const std::string& name) {
  try {
    return !is_empty(*open_filter({name}).filter);
  } catch (const std::runtime_error&) {
    return false;  // It is missing, damaged or no filter. The write reports any other trouble.
  }
}

}  // namespace

bool is_empty(const detail::digest_filter& filter) { return filter.occupancy().whole.keys == 0; }

void check_no_keys_are_lost(const std::string& destination, const std::string& source) {
  if (!is_filter_with_keys(destination)) return;
  detail::fail<std::runtime_error>(source, " has no keys, so ", destination,
                                   " is unchanged; --allow-empty would replace it");
}

}  // namespace bloomery::cli
