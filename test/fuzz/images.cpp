#include <algorithm>
#include <cstring>

#include "bloomery/filter/aliases.hpp"
#include "bloomery/io/file.hpp"
#include "fuzz.hpp"

namespace bloomery::fuzz {
namespace {

/// A sound descriptor may ask for any size of next slice; only modest ones are made to grow.
bool is_modest(const descriptor& stored) {
  const auto small = [&](const slice_descriptor& slice) {
    return static_cast<double>(slice.capacity) * stored.growth.growth_factor < 10'000;
  };
  return stored.capacity < 10'000 && stored.growth.growth_factor < 8 &&
         std::all_of(stored.slices.begin(), stored.slices.end(), small);
}

template <class Filter>
void change(Filter& filter) {
  std::vector<digest> keys;
  for (std::uint64_t number = 0; number < 40; ++number) keys.push_back(mix(number, {}));
  try {
    filter.insert_many(keys);
    require(filter.may_contain(keys.back()), "an inserted key is found");
    if constexpr (requires { filter.merge(filter); }) filter.merge(Filter(filter));
    if constexpr (requires { filter.fold(0.5); }) filter.fold(0.5);
    if constexpr (requires { filter.erase_many(keys); }) filter.erase_many(keys);
  } catch (const std::length_error&) {
    // The chain has reached a limit that its descriptor set.
  }
}

template <class Filter>
void use(std::span<const std::byte> image) {
  Filter filter;
  try {
    filter = load<Filter>(image);
  } catch (const format_error&) {
    return;
  }
  require(map<Filter>(image) == filter, "a view equals the loaded filter");
  const double rate = filter.estimated_error_rate();
  require(rate >= 0 && rate <= 1 && filter.estimated_size() >= 0, "the estimates are numbers");
  if (is_modest(filter.describe())) change(filter);
  std::vector<std::byte> again(saved_size(filter));
  save(filter, again);
  require(load<Filter>(again) == filter, "what is saved loads again");
}

template <class Layout>
void use_layout(const descriptor& stored, std::span<const std::byte> image) {
  using key = std::string;
  const bool bits = stored.cell_bits == 1;
  if (stored.kind == filter_kind::window) return use<window_filter<key, Layout>>(image);
  if (stored.kind == filter_kind::scalable) {
    return bits ? use<scalable_filter<key, Layout>>(image)
                : use<scalable_counting_filter<key, Layout>>(image);
  }
  return bits ? use<basic_filter<key, Layout, cell::bit>>(image)
              : use<counting_filter<key, Layout>>(image);
}

}  // namespace

std::vector<std::byte> resealed(std::span<const std::byte> image) {
  constexpr std::size_t index_at = 40;
  std::vector<std::byte> copy(image.begin(), image.end());
  const std::span bytes(copy);
  if (bytes.size() < index_at) return copy;
  const auto seal = [&](std::size_t field, std::uint64_t first, std::uint64_t count) {
    if (field + sizeof(word) > bytes.size() || first + count > bytes.size()) return;
    const std::uint64_t checksum = detail::xxh3(bytes.subspan(first, count));
    std::memcpy(&bytes[field], &checksum, sizeof checksum);
  };
  detail::field_reader sizes(bytes.subspan(12));
  const std::uint64_t descriptor_bytes = sizes.take<std::uint32_t>();
  const std::uint64_t slices = sizes.take<std::uint32_t>();
  const std::uint64_t header = detail::round_up(index_at + descriptor_bytes + 8 * slices, 64);
  if (header <= bytes.size()) {
    try {
      const descriptor stored = decode_descriptor(bytes.subspan(index_at, descriptor_bytes));
      std::uint64_t first = header;
      for (std::size_t at = 0; at < stored.slices.size(); ++at) {
        const std::uint64_t count = size_bytes(stored.slices[at].shape, stored.cell_bits);
        seal(index_at + descriptor_bytes + 8 * at, first, count);
        first += detail::round_up(count, 64);
      }
    } catch (const format_error&) {
      // The parser will have to refuse it too.
    }
  }
  seal(24, index_at, header - index_at);
  seal(32, 0, 32);
  return copy;
}

void open_and_use(std::span<const std::byte> image) {
  descriptor stored;
  try {
    stored = image_reader(memory_source(image)).description();
  } catch (const format_error&) {
    return;
  }
  if (stored.layout == layout::classic::name) return use_layout<layout::classic>(stored, image);
  if (stored.layout == layout::blocked::name) return use_layout<layout::blocked>(stored, image);
  use_layout<layout::partitioned>(stored, image);
}

}  // namespace bloomery::fuzz
