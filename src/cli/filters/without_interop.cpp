// Takes the place of foreign_filter.cpp in a build without BLOOMERY_INTEROP.
#include <stdexcept>

#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

[[noreturn]] void fail_without_interop() {
  throw std::runtime_error(
      "this build lacks Guava's and Parquet's formats; -DBLOOMERY_INTEROP=ON adds them");
}

}  // namespace

std::unique_ptr<detail::file_filter> make_foreign(const location& /*where*/,
                                                  const detail::filter_request& /*request*/) {
  fail_without_interop();
}
std::unique_ptr<detail::file_filter> read_foreign(const location& /*where*/,
                                                  const byte_source& /*source*/) {
  fail_without_interop();
}
batch_hasher foreign_hasher(const location& /*where*/) { fail_without_interop(); }

}  // namespace bloomery::cli
