// The core to and from a descriptor and sections.
#include <algorithm>
#include <utility>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/detail/fields.hpp"
#include "state.hpp"

namespace bloomery::detail {

using namespace compact;

namespace {

/// The last byte of the parameters. Release 1.1 stored 0 or 6 there, and regions in its sections.
constexpr std::uint8_t tables_for_memory = 1;
constexpr std::uint8_t tables_for_speed = 2;

bool means_regions(std::uint8_t form) { return form == 0 || form == 6; }

}  // namespace

compact_settings compact_settings::of(const descriptor& stored) {
  check_stored_fields([&] { check_first_size(stored.capacity, stored.error_rate); });
  field_reader fields(stored.parameters);
  compact_settings made{
      stored.capacity, stored.error_rate, {.max_bytes = fields.take<std::uint64_t>()}};
  made.reserved = fields.take<std::uint64_t>();
  const auto form = fields.take<std::uint8_t>();
  if (!fields.rest().empty() ||
      (form != tables_for_memory && form != tables_for_speed && !means_regions(form))) {
    fail<format_error>("the parameters are not those of a compact filter");
  }
  if (form == tables_for_speed) made.goal = optimize_for::speed;
  return made;
}

void compact_settings::describe(descriptor& result) const {
  result.capacity = first_capacity;
  result.error_rate = error_rate;
  append_field(result.parameters, growth.max_bytes);
  append_field(result.parameters, reserved);
  append_field(result.parameters,
               goal == optimize_for::speed ? tables_for_speed : tables_for_memory);
}

compact_core::compact_core(const compact_policy& policy, const descriptor& stored,
                           const std::function<held_words(std::size_t)>& section)
    : policy_(policy) {
  compact_settings settings = compact_settings::of(stored);
  if (stored.sections == 0) return;
  const bool has_regions = means_regions(std::to_integer<std::uint8_t>(stored.parameters.back()));
  table_list tables;
  for (std::size_t index = 0; index < stored.sections; ++index) {
    for (held_words rest = section(index); !rest.words.empty();) {
      if (has_regions) {
        convert_region(rest.words, settings, policy.make == nullptr ? on_heap() : policy, tables);
        continue;
      }
      table found(rest);
      rest.words = rest.words.subspan(found.words().size());
      tables.push_back(policy.make == nullptr ? std::move(found) : checked_copy(found, policy));
    }
  }

  double_word covered = 0;
  double_word limit = 0;
  double_word inserts = 0;
  std::uint64_t room = 0;
  for (const table& each : tables) {
    if (each.range.first != covered) refuse_damaged("a table is out of place");
    covered = double_word{each.range.last()} + 1;
    limit += each.header().rate.limit;
    inserts += each.header().inserts;
    room += each.shape.room;
  }
  if (covered >> word_bits != 1 || limit >> word_bits != 0 || inserts >= 2 * max_inserts) {
    refuse_damaged("its tables do not add up");
  }
  if (has_regions) share_loan(tables, settings.error_rate);
  // Only room that is there is kept: a false number must not make a table's successor huge.
  settings.reserved = std::min(settings.reserved, room);
  state_ = new state(policy, settings, std::move(tables));
}

void compact_core::describe(descriptor& result) const {
  settings().describe(result);
  for_each_table(state_, [&](const table&) { ++result.sections; });
}

std::vector<std::span<const word>> compact_core::table_words() const {
  std::vector<std::span<const word>> all;
  for_each_table(state_, [&](const table& each) { all.push_back(each.words()); });
  return all;
}

std::vector<std::uint64_t> compact_core::stripe_sizes() const {
  std::vector<std::uint64_t> sizes;
  const state* const filter = state_;
  if (filter == nullptr) return sizes;
  for (const stripe& part : filter->stripes) {
    const std::unique_lock held = filter->hold(part);
    sizes.push_back(compact::size_bytes(part.tables.all()) / sizeof(word));
  }
  return sizes;
}

void compact_core::copy_stripes(const std::function<void(std::span<const word>)>& use) const {
  const state* const filter = state_;
  if (filter == nullptr) return;
  for (const stripe& part : filter->stripes) {
    std::vector<word> copy;
    {
      const std::unique_lock held = filter->hold(part);
      copy.reserve(compact::size_bytes(part.tables.all()) / sizeof(word));
      for (const table& each : part.tables.all()) {
        copy.insert(copy.end(), each.words().begin(), each.words().end());
      }
    }
    use(copy);
  }
}

}  // namespace bloomery::detail
