#include "foreign_filter.hpp"

#include <string>
#include <type_traits>

#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"

namespace bloomery::cli {
namespace {

template <interop_filter Filter>
class foreign final : public adapter<Filter> {
  using base = adapter<Filter>;
  using base::filter;

 public:
  using base::base;

  /// These formats record no key type, capacity or rate.
  [[nodiscard]] descriptor describe() const override {
    return {.layout = std::string(Filter::layout_type::name),
            .hashing = {.hasher = std::string(Filter::hasher::name), .key_encoding = ""},
            .slices = {{.shape = filter().shape()}}};
  }

  [[nodiscard]] survey take_survey() const override {
    const std::vector<detail::cell_survey> slices = filter().cells().survey();
    return {detail::combined(slices), slices};
  }
};

/// `make` is given the `std::type_identity` of the filter that `where` stands for.
template <class Make>
std::unique_ptr<file_handle> make_as(const location& where, Make make) {
  const auto wrap = [&]<interop_filter Filter>(std::type_identity<Filter> type) {
    return std::unique_ptr<file_handle>(std::make_unique<foreign<Filter>>(make(type)));
  };
  const auto with_key = [&]<guava_key Key>(const Key& /*example*/) {
    return where.format == file_format::guava ? wrap(std::type_identity<guava_filter<Key>>{})
                                              : wrap(std::type_identity<parquet_filter<Key>>{});
  };
  if (where.keys == key_type::int32) return with_key(std::int32_t{});
  if (where.keys == key_type::int64) return with_key(std::int64_t{});
  return with_key(std::string{});
}

}  // namespace

std::unique_ptr<file_handle> make_foreign(const location& where, std::uint64_t capacity,
                                          double error_rate) {
  return make_as(where, [&]<interop_filter Filter>(std::type_identity<Filter>) {
    return Filter(capacity, error_rate);
  });
}

std::unique_ptr<file_handle> read_foreign(const location& where, const byte_source& source) {
  return make_as(where, [&]<interop_filter Filter>(std::type_identity<Filter>) {
    return interop::read_filter<Filter>(source);
  });
}

}  // namespace bloomery::cli
