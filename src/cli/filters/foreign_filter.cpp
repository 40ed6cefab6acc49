// The command's filters in Guava's and Parquet's formats, in a build with BLOOMERY_INTEROP.
#include <algorithm>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <utility>

#include "bloomery/interop/guava.hpp"
#include "bloomery/interop/parquet.hpp"
#include "optional_parts.hpp"

namespace bloomery::cli {
namespace {

using detail::interop::interop_filter;

/// A Guava or Parquet `Filter` behind the run-time interface. It is given only digests, so the key
/// type of `Filter` does not matter.
template <interop_filter Filter>
class foreign_file_filter final : public detail::file_filter {
  using foreign_digest = typename Filter::digest_type;
  static constexpr std::string_view format_name = Filter::layout_type::name;
  static constexpr bool can_fold = foldable_layout<typename Filter::layout_type>;

 public:
  explicit foreign_file_filter(Filter filter)
      : file_filter(std::string(format_name), {.fold = can_fold}), filter_(std::move(filter)) {}

  void contains(batch digests, bool* answers) const override {
    const std::vector<foreign_digest> unpacked = to_foreign_digests(digests);
    filter_.may_contain_many(unpacked, std::span(answers, unpacked.size()));
  }

  void insert(batch digests, bool* answers) override {
    const std::vector<foreign_digest> unpacked = to_foreign_digests(digests);
    if (answers == nullptr) return filter_.insert_many(unpacked);
    filter_.insert_many(unpacked, std::span(answers, unpacked.size()));
  }

  void erase(batch /*digests*/, bool* /*answers*/) override {
    detail::refuse_operation(*this, "erase", &detail::capabilities::erase);
  }

  std::uint64_t fold([[maybe_unused]] double error_rate) override {
    if constexpr (can_fold) return filter_.fold(error_rate);
    throw std::invalid_argument("Guava's filters do not fold; Parquet's do");
  }

  /// The formats record no capacity, error rate, seed or key type, so those are left empty.
  [[nodiscard]] descriptor describe() const override {
    descriptor description = detail::descriptor_of_kind(format_name);
    description.layout = format_name;
    description.hashing.hasher = Filter::hasher::name;
    description.slices = {{filter_.shape()}};
    return description;
  }

  [[nodiscard]] std::uint64_t size_bytes() const override { return filter_.size_bytes(); }

  [[nodiscard]] detail::filter_occupancy occupancy() const override {
    return {filter_.stats(), filter_.cells().occupancy()};
  }

  void report(std::vector<detail::report_field>& /*fields*/) const override {}

  void write(const byte_sink& sink) const override {
    detail::file_form<Filter>::write(filter_, sink);
  }

 private:
  /// Unpacks the digests that `hash_foreign_keys` packed into 64-bit elements. A Guava digest has
  /// 128 bits, so it takes two elements.
  static std::vector<foreign_digest> to_foreign_digests(batch digests) {
    std::vector<foreign_digest> unpacked(digests.size_bytes() / sizeof(foreign_digest));
    std::ranges::copy(std::as_bytes(digests), std::as_writable_bytes(std::span(unpacked)).begin());
    return unpacked;
  }

  Filter filter_;
};

using guava = guava_filter<std::string>;
using parquet = parquet_filter<std::string>;

template <interop_filter Filter>
std::unique_ptr<detail::file_filter> wrap_foreign(Filter filter) {
  return std::make_unique<foreign_file_filter<Filter>>(std::move(filter));
}

template <interop_filter Filter>
std::unique_ptr<detail::file_filter> read_as(const location& where, const byte_source& source) {
  return wrap_foreign(where.offset
                          ? load<Filter>(where.name, at_offset{*where.offset})
                          : detail::file_form<Filter>::read(source, detail::extent::whole));
}

/// A `batch_hasher` that hashes each key as the format hashes a `Key`.
template <interop_filter Filter, class Key>
void hash_foreign_keys(const record_batch& batch, seed salt, std::vector<digest>& digests) {
  constexpr std::size_t words_per_key = sizeof(typename Filter::digest_type) / sizeof(word);
  const typename Filter::hasher hash;
  const key_batch keys = batch.keys;
  digests.resize(keys.size() * words_per_key);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    typename Filter::digest_type hashed;
    if constexpr (std::integral<Key>) {
      hashed = hash(static_cast<Key>(batch.integers[i]), salt);
    } else {
      hashed = hash(keys[i], salt);
    }
    std::memcpy(&digests[i * words_per_key], &hashed, sizeof hashed);
  }
}

template <interop_filter Filter>
batch_hasher hasher_for_key_type(std::optional<key_type> keys) {
  if (keys == key_type::int32) return hash_foreign_keys<Filter, std::int32_t>;
  if (keys == key_type::int64) return hash_foreign_keys<Filter, std::int64_t>;
  return hash_foreign_keys<Filter, std::string>;
}

}  // namespace

std::unique_ptr<detail::file_filter> make_foreign(const location& where,
                                                  const detail::filter_request& request) {
  if (where.format == file_format::guava)
    return wrap_foreign(guava(request.capacity, request.error_rate));
  return wrap_foreign(parquet(request.capacity, request.error_rate));
}

std::unique_ptr<detail::file_filter> read_foreign(const location& where,
                                                  const byte_source& source) {
  return where.format == file_format::guava ? read_as<guava>(where, source)
                                            : read_as<parquet>(where, source);
}

batch_hasher foreign_hasher(const location& where) {
  return where.format == file_format::guava ? hasher_for_key_type<guava>(where.keys)
                                            : hasher_for_key_type<parquet>(where.keys);
}

}  // namespace bloomery::cli
