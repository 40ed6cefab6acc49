// Filters in Guava's and Parquet's formats, in a build with BLOOMERY_INTEROP.
#include <cstring>
#include <utility>

#include "../input/numbers.hpp"
#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

using detail::interop::interop_filter;

/// Only the hasher depends on the type of the keys, so one filter of each format serves for all.
template <interop_filter Filter>
class foreign final : public digest_filter {
  using own_digest = typename Filter::digest_type;
  static constexpr std::string_view name = Filter::layout_type::name;
  static constexpr bool folds = foldable_layout<typename Filter::layout_type>;

 public:
  explicit foreign(Filter filter)
      : digest_filter(name, {.fold = folds}), filter_(std::move(filter)) {}

  void contains(batch digests, bool* answers) const override {
    const std::vector<own_digest> own = joined(digests);
    filter_.may_contain_many(own, std::span(answers, own.size()));
  }

  void insert(batch digests, bool* answers) override {
    const std::vector<own_digest> own = joined(digests);
    if (answers == nullptr) return filter_.insert_many(own);
    filter_.insert_many(own, std::span(answers, own.size()));
  }

  std::uint64_t fold([[maybe_unused]] double error_rate) override {
    if constexpr (folds) return filter_.fold(error_rate);
    throw std::invalid_argument("Guava's filters do not fold; Parquet's do");
  }

  [[nodiscard]] std::uint64_t size_bytes() const override { return filter_.size_bytes(); }
  [[nodiscard]] std::vector<detail::report_field> facts() const override { return {}; }
  void write(const byte_sink& sink) const override {
    detail::file_form<Filter>::write(filter_, sink);
  }

  [[nodiscard]] detail::filter_summary summary() const override {
    const hash_identity hashing{std::string(Filter::hasher::name), ""};
    return {{.kind = name, .hashing = hashing}, std::string(name), 1, {{filter_.shape()}}};
  }

  [[nodiscard]] detail::filter_occupancy occupancy() const override {
    const std::vector<detail::occupancy_stats> slices = filter_.cells().occupancy();
    return {detail::combined(slices), slices};
  }

 private:
  static std::vector<own_digest> joined(batch digests) {
    std::vector<own_digest> own(digests.size_bytes() / sizeof(own_digest));
    std::ranges::copy(std::as_bytes(digests), std::as_writable_bytes(std::span(own)).begin());
    return own;
  }

  Filter filter_;
};

using guava = guava_filter<std::string>;
using parquet = parquet_filter<std::string>;

template <interop_filter Filter>
filter_ptr read_as(const location& where, const byte_source& source) {
  return std::make_unique<foreign<Filter>>(
      where.offset ? load<Filter>(where.name, at_offset{*where.offset})
                   : detail::file_form<Filter>::read(source, detail::extent::whole));
}

template <interop_filter Filter, class Key>
void hash_all(key_batch keys, seed salt, std::vector<digest>& digests) {
  constexpr std::size_t width = sizeof(typename Filter::digest_type) / sizeof(word);
  const typename Filter::hasher hash;
  digests.resize(keys.size() * width);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    typename Filter::digest_type hashed;
    if constexpr (std::integral<Key>) {
      hashed = hash(static_cast<Key>(parse_integer(keys[at], 8 * sizeof(Key))), salt);
    } else {
      hashed = hash(keys[at], salt);
    }
    std::memcpy(&digests[at * width], &hashed, sizeof hashed);
  }
}

template <interop_filter Filter>
batch_hasher hasher_of(key_type keys) {
  if (keys == key_type::int32) return hash_all<Filter, std::int32_t>;
  if (keys == key_type::int64) return hash_all<Filter, std::int64_t>;
  return hash_all<Filter, std::string>;
}

}  // namespace

filter_ptr make_foreign(const location& where, const detail::filter_request& wanted) {
  if (where.format == file_format::guava) {
    return std::make_unique<foreign<guava>>(guava(wanted.capacity, wanted.error_rate));
  }
  return std::make_unique<foreign<parquet>>(parquet(wanted.capacity, wanted.error_rate));
}

filter_ptr read_foreign(const location& where, const byte_source& source) {
  return where.format == file_format::guava ? read_as<guava>(where, source)
                                            : read_as<parquet>(where, source);
}

batch_hasher foreign_hasher(const location& where) {
  return where.format == file_format::guava ? hasher_of<guava>(where.keys)
                                            : hasher_of<parquet>(where.keys);
}

}  // namespace bloomery::cli
