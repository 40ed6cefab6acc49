// What takes the place of foreign_filter.cpp in a build without BLOOMERY_INTEROP.
#include "store.hpp"

namespace bloomery::cli {
namespace {

[[noreturn]] void lack() {
  throw std::runtime_error(
      "this build lacks Guava's and Parquet's formats; -DBLOOMERY_INTEROP=ON adds them");
}

}  // namespace

filter_ptr make_foreign(const location& /*where*/, const detail::filter_request& /*wanted*/) {
  lack();
}
filter_ptr read_foreign(const location& /*where*/, const byte_source& /*source*/) { lack(); }
batch_hasher foreign_hasher(const location& /*where*/) { lack(); }

}  // namespace bloomery::cli
