// The hasher of a filter whose keys are digests already.
#pragma once

#include <string_view>

#include "bloomery/digest.hpp"

namespace bloomery::detail {

struct prehashed {
  static constexpr std::string_view name = "prehashed";
  digest operator()(digest hashed, seed /*salt*/) const noexcept { return hashed; }
};

}  // namespace bloomery::detail
