// The table of the built-in kinds, and for each family of them what its filter does not tell:
//
//   filter  its type, for `digest` keys and the hasher `prehashed`
//   view    the type that shows it over another's words
//   plan    completes the descriptor of a new one, and tells what it would take
//   facts   its own lines in `bloomery info`; its core can add more in a member `report`
//
// A family whose filter has two forms also has `goal_of`, which reads the form from a descriptor.
#include "../compact/sizing.hpp"
#include "bloomery/basic_filter.hpp"
#include "bloomery/compact_filter.hpp"
#include "bloomery/expiring_filter.hpp"
#include "bloomery/scalable_filter.hpp"
#include "bloomery/static_filter.hpp"
#include "bloomery/window_filter.hpp"
#include "holder.hpp"

namespace bloomery::detail {
namespace {

using layout::blocked;
using layout::classic;
using layout::partitioned;

/// For a filter that begins with the slices of `made`.
filter_plan of_slices(const descriptor& made) {
  const std::uint64_t probes = made.slices.front().shape.probes * made.slices.size();
  return {made, size_bytes(made), probes,
          made.layout == blocked::name ? probes / blocked::lanes : probes};
}

template <layout_policy Layout, cell_policy Cell>
struct fixed_family {
  using filter = basic_filter<digest, Layout, Cell, prehashed, any_words>;
  using view = filter;

  static filter_plan plan(descriptor made, const filter_request& /*wanted*/) {
    made.slices = {{filter::plan(made.capacity, made.error_rate), made.capacity, made.error_rate}};
    return of_slices(made);
  }

  static std::vector<report_field> facts(const descriptor& /*made*/) { return {}; }
};

template <layout_policy Layout, cell_policy Cell>
struct scalable_family {
  using filter = basic_scalable_filter<digest, Layout, Cell, prehashed, any_words>;
  using view = filter;

  static filter_plan plan(descriptor made, const filter_request& /*wanted*/) {
    made.slices = {next_slice(made, Layout::plan)};
    return of_slices(made);
  }

  static std::vector<report_field> facts(const descriptor& made) {
    std::vector<report_field> all{{"growth_factor", made.growth.growth_factor},
                                  {"tightening_ratio", made.growth.tightening_ratio},
                                  {"error_rate_bound", error_rate_bound(made)},
                                  {"max_capacity", reach_of_growth(made, Layout::plan)}};
    if (has_counters(made)) all.push_back({"pending_erases", erase_ledger(made).pending_erases()});
    return all;
  }
};

template <layout_policy Layout>
struct window_family {
  using filter = basic_window_filter<digest, Layout, prehashed, any_words>;
  using view = filter;

  static filter_plan plan(descriptor made, const filter_request& /*wanted*/) {
    made.slices.assign(made.window.generations,
                       generation_slice(made.capacity, made.error_rate, made.window, Layout::plan));
    return of_slices(made);
  }

  static std::vector<report_field> facts(const descriptor& made) {
    return {{"generations", std::uint64_t{made.window.generations}}};
  }
};

template <layout_policy Layout>
struct expiring_family {
  using filter =
      basic_expiring_filter<digest, std::chrono::system_clock, Layout, prehashed, any_words>;
  using view = filter;

  static filter_plan plan(descriptor made, const filter_request& wanted) {
    const expiry times{wanted.lifetime.value_or(default_lifetime)};
    check_lifetime(times.lifetime);
    times.describe(made);
    made.slices = {next_expiring_slice(made, 0, Layout::plan)};
    filter_plan planned = of_slices(made);
    planned.made.slices.clear();  // A slice belongs to the period in which its first key comes.
    return planned;
  }

  static std::vector<report_field> facts(const descriptor& made) {
    return {{"lifetime_seconds", std::chrono::duration<double>(expiry::of(made).lifetime).count()},
            {"max_capacity", reach_of_generation(made, Layout::plan)}};
  }
};

/// Over words that it could change it checks and copies them, so its view is a type of its own.
struct compact_family {
  using filter = basic_compact_filter<digest, prehashed>;
  using view = filter::view_type;

  static filter_plan plan(descriptor made, const filter_request& wanted) {
    compact::check_first_size(made.capacity, made.error_rate);
    made.parameters.clear();
    compact_settings settings{made.capacity, made.error_rate};
    if (wanted.goal) settings.goal = *wanted.goal;
    settings.describe(made);
    return {made, compact::first_size_bytes(settings), 1, 1};
  }

  static std::vector<report_field> facts(const descriptor& made) {
    return {{"max_capacity", compact::reach_of_growth(compact_settings::of(made))}};
  }

  static optimize_for goal_of(const descriptor& made) { return compact_settings::of(made).goal; }
};

struct static_family {
  using filter = basic_static_filter<digest, prehashed, any_words>;
  using view = filter;

  static filter_plan plan(descriptor made, const filter_request& /*wanted*/) {
    const static_settings planned = static_settings::plan(made.capacity, made.error_rate);
    made.parameters.clear();
    planned.describe(made);
    return {made, planned.size_bytes, 1, 1 + divide_up(planned.slot_bits, 8)};
  }

  static std::vector<report_field> facts(const descriptor& made) {
    return {{"slot_bits", std::uint64_t{static_settings::of(made).slot_bits}}};
  }
};

template <class Family>
filter_plan plan_in(const filter_request& wanted) {
  check_target(wanted.capacity, wanted.error_rate);
  descriptor made = kind_of(wanted).blank;
  made.capacity = wanted.capacity;
  made.error_rate = wanted.error_rate;
  made.hash_seed = wanted.salt;
  made.hashing = wanted.hashing;
  return Family::plan(std::move(made), wanted);
}

template <stored_filter Filter>
Filter made_from(const filter_request& wanted) {
  if constexpr (Filter::can.expire) {
    if (wanted.lifetime) return {wanted.capacity, wanted.error_rate, *wanted.lifetime, wanted.salt};
  }
  if constexpr (has_forms<Filter>) {
    if (wanted.goal) return {wanted.capacity, wanted.error_rate, *wanted.goal, wanted.salt};
  }
  if constexpr (Filter::can.insert) {
    return {wanted.capacity, wanted.error_rate, wanted.salt};
  } else {
    fail<std::invalid_argument>(with_article(wanted.kind),
                                " filter is built from all of its keys, "
                                "and not from a capacity");
  }
}

template <class Family>
kind row(std::string_view name) {
  using filter = typename Family::filter;
  using view = typename Family::view;
  static_assert(
      !filter::can.fills_up() || requires(filter made) { made.shape(); },
      "a kind that has no geometry must set can.grow or can.forget, or clear can.insert");
  const auto make = [](const kind& own,
                       const filter_request& wanted) -> std::unique_ptr<digest_filter> {
    return std::make_unique<holder<filter, view>>(own.name, made_from<filter>(wanted),
                                                  wanted.hashing);
  };
  decltype(kind::goal_of) goal_of = nullptr;
  if constexpr (has_forms<filter>) goal_of = Family::goal_of;
  return {name,
          filter::can,
          filter().describe(),
          plan_in<Family>,
          Family::facts,
          goal_of,
          make,
          holder<filter, view>::restore,
          holder<view, view>::restore};
}

}  // namespace

std::span<const kind> all_kinds() {
  static const std::array table{
      row<fixed_family<classic, cell::bit>>("standard"),
      row<fixed_family<partitioned, cell::bit>>("partitioned"),
      row<fixed_family<blocked, cell::bit>>("blocked"),
      row<fixed_family<classic, cell::counter>>("counting"),
      row<fixed_family<partitioned, cell::counter>>("counting"),
      row<fixed_family<blocked, cell::counter>>("counting"),
      row<scalable_family<blocked, cell::bit>>("scalable"),
      row<scalable_family<classic, cell::bit>>("scalable"),
      row<scalable_family<partitioned, cell::bit>>("scalable"),
      row<scalable_family<blocked, cell::counter>>("scalable-counting"),
      row<scalable_family<classic, cell::counter>>("scalable-counting"),
      row<scalable_family<partitioned, cell::counter>>("scalable-counting"),
      row<window_family<blocked>>("window"),
      row<window_family<classic>>("window"),
      row<window_family<partitioned>>("window"),
      row<compact_family>("compact"),
      row<expiring_family<blocked>>("expiring"),
      row<expiring_family<classic>>("expiring"),
      row<expiring_family<partitioned>>("expiring"),
      row<static_family>("static")};
  return table;
}

}  // namespace bloomery::detail
