#include <algorithm>
#include <cstring>
#include <optional>

#include "bloomery/any_filter.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "bloomery/file.hpp"
#include "bloomery/standard_filter.hpp"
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

using filter_type = any_filter<digest>;

std::vector<digest> some_keys() {
  std::vector<digest> keys;
  for (std::uint64_t number = 0; number < 40; ++number) keys.push_back(mix(number, {}));
  return keys;
}

void change(filter_type& filter) {
  const detail::capabilities can = detail::kind_of(filter.describe()).can;
  if (!can.insert) return;
  const std::vector<digest> keys = some_keys();
  try {
    filter.insert_many(keys);
    require(filter.may_contain(keys.back()), "an inserted key is found");
    if (can.merge) filter.merge(filter_type(filter));
    if (can.fold) filter.fold(0.5);
    if (can.erase) filter.erase_many(keys);
    if (const std::optional<optimize_for> goal = filter.optimized_for()) {
      const boost::dynamic_bitset<> found = filter.may_contain_many(keys);
      filter.optimize(goal == optimize_for::speed ? optimize_for::memory : optimize_for::speed);
      require(found.is_subset_of(filter.may_contain_many(keys)), "a conversion loses no key");
    }
  } catch (const std::length_error&) {
    // The filter has reached a limit that its descriptor set.
  }
}

template <stored_filter Filter>
void ask(const Filter& filter) {
  const std::vector<digest> keys = some_keys();
  const boost::dynamic_bitset<> found = filter.may_contain_many(keys);
  const bool counts = detail::kind_of(filter.describe()).can.count;
  for (std::size_t at = 0; at < keys.size(); ++at) {
    require(found[at] == filter.may_contain(keys[at]), "a batch answers as the loop does");
    if (counts && !found[at]) require(filter.count(keys[at]) == 0, "an absent key has no count");
  }
  const double rate = filter.estimated_error_rate();
  require(rate >= 0 && rate <= 1 && filter.estimated_size() >= 0, "the estimates are numbers");
}

/// None if it is refused.
template <std::invocable Open>
std::optional<std::invoke_result_t<Open>> try_to(Open open) {
  try {
    return open();
  } catch (const format_error&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<std::byte> resealed(std::span<const std::byte> image) {
  constexpr std::size_t index_at = 40;
  std::vector<std::byte> copy(image.begin(), image.end());
  const std::span bytes(copy);
  if (bytes.size() < index_at) return copy;
  const auto seal = [&](std::size_t field, std::uint64_t first, std::uint64_t count,
                        std::uint64_t salt = 0) {
    if (field + sizeof(word) > bytes.size() || first + count > bytes.size()) return;
    const std::uint64_t checksum = detail::xxh3(bytes.subspan(first, count), salt);
    std::memcpy(&bytes[field], &checksum, sizeof checksum);
  };
  detail::field_reader sizes(bytes.subspan(12));
  const std::uint64_t descriptor_bytes = sizes.take<std::uint32_t>();
  const std::uint64_t sections = sizes.take<std::uint32_t>();
  const bool first_format = bytes[8] == std::byte{1};
  const std::uint64_t header =
      detail::round_up(index_at + descriptor_bytes + (first_format ? 8 * sections : 0), 64);
  if (first_format && header <= bytes.size()) {
    const descriptor stored = try_to([&] {
                                return decode_descriptor(bytes.subspan(index_at, descriptor_bytes));
                              }).value_or(descriptor{});
    std::uint64_t first = header;
    for (std::size_t at = 0; at < stored.slices.size(); ++at) {
      const std::uint64_t count = size_bytes(stored.slices[at].shape, stored.cell_bits);
      seal(index_at + descriptor_bytes + 8 * at, first, count);
      first += detail::round_up(count, 64);
    }
  }
  seal(24, index_at, header - index_at);
  seal(32, 0, 32);

  auto salt = detail::field_reader(bytes.subspan(24)).take<std::uint64_t>();
  for (std::uint64_t prefix = header; !first_format && prefix + 64 <= bytes.size(); ++salt) {
    const std::uint64_t count =
        8 * std::uint64_t{detail::field_reader(bytes.subspan(prefix)).take<std::uint32_t>()};
    seal(prefix + 8, prefix + 64, count);
    seal(prefix + 56, prefix, 56, salt);
    prefix += 64 + detail::round_up(count, 64);
  }
  return copy;
}

void open_and_use(std::span<const std::byte> image) {
  using fixed_type = standard_filter<std::string>;
  require(try_to([&] { return fixed_type(map<fixed_type>(image)); }) ==
              try_to([&] { return load<fixed_type>(image); }),
          "mapping accepts just what loading does");
  if (const auto view = try_to([&] { return map<filter_type>(image, verify::no); })) ask(*view);
  std::optional<filter_type> filter = try_to([&] { return load<filter_type>(image); });
  if (!filter) return;
  require(map<filter_type>(image) == *filter, "a view equals the loaded filter");
  ask(*filter);
  if (is_modest(filter->describe())) change(*filter);
  std::vector<std::byte> again(saved_size(*filter));
  save(*filter, again);
  require(load<filter_type>(again) == *filter, "what is saved loads again");
}

}  // namespace bloomery::fuzz
