// From digests to a ribbon: the sizes, the sorting, and one layer after another.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "../../policy/sizing.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/static/ribbon.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace ribbons {
namespace {

using place_list = std::vector<word, aligned_allocator<word>>;

/// With a thirteenth more slots than keys, about one key in 250 is bumped. Fewer slots would save
/// little, and each bumped key costs a lookup a second wait for memory.
std::uint64_t groups_for(std::uint64_t keys) {
  return std::max(fewest_groups, (keys + keys / 13 + 40) / group_slots);
}

/// A radix sort of places that agree in their top `known_bits`: four times as fast as `std::sort`.
void sort_places(std::span<word> places, word* spare, unsigned known_bits) {
  constexpr std::size_t cached = 1 << 16;
  if (places.size() <= 32 || known_bits >= word_bits)
    return std::sort(places.begin(), places.end());
  const auto bits =
      places.size() < cached ? static_cast<unsigned>(std::bit_width(places.size())) : 10;
  const auto part_of = [=](word place) { return place << known_bits >> (word_bits - bits); };
  std::vector<std::size_t> next(std::size_t{1} << bits);
  for (const word place : places) ++next[part_of(place)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  for (const word place : places) spare[next[part_of(place)]++] = place;
  std::copy_n(spare, places.size(), places.begin());
  std::size_t first = 0;
  for (const std::size_t end : next) {
    if (end - first > 1) sort_places(places.subspan(first, end - first), spare, known_bits + bits);
    first = end;
  }
}

void make_distinct(place_list& places) {
  sort_places(places, place_list(places.size()).data(), 0);
  places.erase(std::unique(places.begin(), places.end()), places.end());
}

/// If half of the places are repeats, a sample of four times the root is expected to have eight.
bool has_many_repeats(const place_list& places) {
  const auto step = static_cast<std::size_t>(std::sqrt(static_cast<double>(places.size())) / 4) + 1;
  place_list sample;
  for (std::size_t at = 0; at + step <= places.size(); at += step) {
    sample.push_back(places[at + mix(at, {}).value % step]);
  }
  const std::size_t taken = sample.size();
  make_distinct(sample);
  return taken - sample.size() > 2;
}

/// Returns the places that it bumps. For few keys, another group is smaller than another layer.
std::vector<word> append_layer(const place_list& places, unsigned slot_bits,
                               std::vector<std::byte>& bytes) {
  const std::size_t start = bytes.size();
  const std::uint64_t least = groups_for(places.size());
  const std::uint64_t most = least <= 2 * bucket_groups ? least + 5 : least;
  for (std::uint64_t groups = least;; ++groups) {
    bytes.resize(start + layer_bytes(groups, slot_bits));
    std::vector<word> bumped = solve_layer(places, groups, slot_bits, &bytes[start]);
    if (bumped.empty() || groups == most) return bumped;
    bytes.resize(start);
  }
}

}  // namespace
}  // namespace ribbons

static_settings static_settings::plan(std::uint64_t keys, double error_rate) {
  constexpr std::uint64_t most_keys = 100'000'000'000;  // Their groups can be counted in 32 bits.
  check_error_rate(error_rate);
  if (keys > most_keys) {
    fail<std::length_error>("a capacity of ", keys, " is past a static filter's ", most_keys);
  }
  layout::check_within_reach(std::max<std::uint64_t>(keys, 1), error_rate);
  static_settings made{keys, error_rate, 1};
  while (made.true_error_rate() > error_rate) ++made.slot_bits;
  if (keys == 0) return made;
  made.size_bytes = ribbons::layer_bytes(ribbons::groups_for(keys + keys / 320), made.slot_bits);
  return made;
}

static_settings static_settings::of(const descriptor& stored) {
  static_settings found;
  check_stored_fields([&] { found = plan(stored.capacity, stored.error_rate); });
  field_reader fields(stored.parameters);
  found.slot_bits = fields.take<std::uint8_t>();
  found.size_bytes = fields.take<std::uint64_t>();
  if (!fields.rest().empty() || !stored.slices.empty() ||
      (found.size_bytes == 0) != (found.distinct_keys == 0)) {
    fail<format_error>("the parameters are not those of a static filter of ", stored.capacity,
                       " keys");
  }
  return found;
}

double static_settings::true_error_rate() const noexcept {
  return std::ldexp(1.0, -static_cast<int>(slot_bits)) +
         layout::digest_floor(static_cast<double>(distinct_keys));
}

void static_settings::describe(descriptor& made) const {
  made.capacity = distinct_keys;
  made.error_rate = error_rate;
  made.sections = size_bytes == 0 ? 0 : 1;
  append_field(made.parameters, static_cast<std::uint8_t>(slot_bits));
  append_field(made.parameters, size_bytes);
}

ribbon_builder::ribbon_builder(double error_rate, std::size_t expected_keys)
    : error_rate_(error_rate) {
  static_cast<void>(static_settings::plan(1, error_rate));
  places_.reserve(expected_keys);
}

void ribbon_builder::add(std::span<const digest> digests) {
  if (const std::size_t room = places_.capacity(); places_.size() + digests.size() > room) {
    if (ribbons::has_many_repeats(places_)) ribbons::make_distinct(places_);
    // By a quarter, so that the old list and the new one take 18 bytes a key together.
    if (places_.size() + digests.size() > room / 2)
      places_.reserve(room + room / 4 + digests.size());
  }
  for (const digest hashed : digests) places_.push_back(ribbons::place_of(hashed));
}

ribbon_builder::solution ribbon_builder::finish() && {
  using namespace ribbons;
  make_distinct(places_);
  solution made{static_settings::plan(places_.size(), error_rate_), {}};
  // Each layer hashes anew, so no set of digests is bumped for ever.
  for (std::uint64_t next = 1; !places_.empty(); ++next) {
    std::vector<word> bumped = append_layer(places_, made.settings.slot_bits, made.bytes);
    for (word& place : bumped) place = place_of(bumped_to(next, digest_at(place)));
    places_ = place_list(bumped.begin(), bumped.end());
    make_distinct(places_);
  }
  made.settings.size_bytes = made.bytes.size();
  return made;
}

}  // namespace bloomery::detail
