// Filters on a Redis server or cluster. Defined only in a build with BLOOMERY_REDIS.
#pragma once

#include <memory>
#include <string>

#include "bloomery/io/bytes.hpp"
#include "native_filter.hpp"

namespace bloomery::cli {

/// Takes no memory for the cells here.
void create_shared(const std::string& url, descriptor recipe, if_exists existing);

[[nodiscard]] std::unique_ptr<any_filter> open_shared(const std::string& url, purpose use);

void push_shared(const native_filter& filter, const std::string& url);

[[nodiscard]] std::unique_ptr<native_filter> pull_shared(const std::string& url);

}  // namespace bloomery::cli
