// The entries of the registry: one for each built-in kind, layout and cell.
//
// Each class template of filters has a traits type here, with what the registry needs to know:
//
//   filter   the type, with `digest` keys and the hasher `prehashed`
//   view     the read-only type over borrowed words, which may be `filter` itself
//   options  the constructor's arguments between the error rate and the seed, for a request
//   plan     the descriptor and the cost of a new filter
//   report   its own lines in `bloomery info`; its core can add more in a member `report`
//
// If the filter can be optimized for speed or for memory, its traits also have `goal_of`, which
// reads that choice from a descriptor. In place of `options` they may have `settings`, one value
// for all of the constructor's arguments before the seed.
#include <array>
#include <tuple>

#include <boost/mp11/algorithm.hpp>

#include "../compact/sizing.hpp"
#include "bloomery/basic_compact_filter.hpp"
#include "bloomery/basic_expiring_filter.hpp"
#include "bloomery/basic_filter.hpp"
#include "bloomery/basic_scalable_filter.hpp"
#include "bloomery/basic_static_filter.hpp"
#include "bloomery/basic_window_filter.hpp"
#include "bloomery/detail/prehashed.hpp"
#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "owned_or_borrowed.hpp"
#include "typed_filter.hpp"

namespace bloomery::detail {
namespace {

using layout::blocked;
using layout::classic;
using layout::partitioned;

/// Returns the arguments that construct the filter of `Traits` for a request.
template <class Traits>
auto arguments_for(const filter_request& request) {
  if constexpr (requires { Traits::settings(request); }) {
    return std::tuple(Traits::settings(request), request.salt);
  } else {
    return std::tuple_cat(std::tuple(request.capacity, request.error_rate),
                          Traits::options(request), std::tuple(request.salt));
  }
}

/// Returns the descriptor that the filter of `Traits` would have, if it were made for a request.
template <class Traits>
descriptor describe_new(const filter_request& request) {
  return std::apply(
      [](const auto&... arguments) { return Traits::filter::describe_new(arguments...); },
      arguments_for<Traits>(request));
}

/// Returns the plan of a Bloom filter, whose cost follows from its slices.
filter_plan plan_of_slices(const descriptor& description) {
  const std::uint64_t probes = description.slices.front().shape.probes * description.slices.size();
  return {description, size_bytes(description), probes,
          description.layout == blocked::name ? probes / blocked::lanes : probes};
}

template <layout_policy Layout, cell_policy Cell>
struct fixed_traits {
  using filter = basic_filter<digest, Layout, Cell, prehashed, owned_or_borrowed>;
  using view = filter;

  static std::tuple<> options(const filter_request& /*request*/) { return {}; }

  static filter_plan plan(const filter_request& request) {
    return plan_of_slices(describe_new<fixed_traits>(request));
  }

  static std::vector<report_field> report(const descriptor& /*description*/) { return {}; }
};

template <layout_policy Layout, cell_policy Cell>
struct scalable_traits {
  using filter = basic_scalable_filter<digest, Layout, Cell, prehashed, owned_or_borrowed>;
  using view = filter;

  static std::tuple<growth_options> options(const filter_request& /*request*/) { return {}; }

  static filter_plan plan(const filter_request& request) {
    return plan_of_slices(describe_new<scalable_traits>(request));
  }

  static std::vector<report_field> report(const descriptor& description) {
    std::vector<report_field> fields{
        {"growth_factor", description.growth.growth_factor},
        {"tightening_ratio", description.growth.tightening_ratio},
        {"error_rate_bound", error_rate_bound(description)},
        {"max_capacity", max_scalable_capacity(description, Layout::plan)}};
    if (has_counters(description)) {
      fields.push_back({"pending_erases", erase_ledger(description).pending_erases()});
    }
    return fields;
  }
};

template <layout_policy Layout>
struct window_traits {
  using filter = basic_window_filter<digest, Layout, prehashed, owned_or_borrowed>;
  using view = filter;

  static std::tuple<window_options> options(const filter_request& /*request*/) { return {}; }

  static filter_plan plan(const filter_request& request) {
    return plan_of_slices(describe_new<window_traits>(request));
  }

  static std::vector<report_field> report(const descriptor& description) {
    return {{"generations", std::uint64_t{description.window.generations}}};
  }
};

template <layout_policy Layout>
struct expiring_traits {
  using filter = basic_expiring_filter<digest, std::chrono::system_clock, Layout, prehashed,
                                       owned_or_borrowed>;
  using view = filter;

  static std::tuple<std::chrono::milliseconds> options(const filter_request& request) {
    return {request.lifetime.value_or(default_lifetime)};
  }

  static filter_plan plan(const filter_request& request) {
    return plan_of_slices(describe_new<expiring_traits>(request));
  }

  static std::vector<report_field> report(const descriptor& description) {
    const std::chrono::duration<double> lifetime = expiry::of(description).lifetime;
    return {{"lifetime_seconds", lifetime.count()},
            {"max_capacity", max_generation_capacity(description, Layout::plan)}};
  }
};

struct compact_traits {
  using filter = basic_compact_filter<digest, prehashed>;
  /// A writable compact filter checks and copies the words that it is restored from, so borrowing
  /// them takes another type.
  using view = filter::view_type;

  static compact_settings settings(const filter_request& request) {
    compact_settings result = compact_settings::of(request.capacity, request.error_rate,
                                                   request.goal.value_or(optimize_for::memory), {});
    result.mode = request.mode;
    return result;
  }

  static filter_plan plan(const filter_request& request) {
    const descriptor description = describe_new<compact_traits>(request);
    return {description, compact::first_size_bytes(compact_settings::of(description)), 1, 1};
  }

  static std::vector<report_field> report(const descriptor& description) {
    return {{"max_capacity", compact::max_capacity_when_new(compact_settings::of(description))}};
  }

  static optimize_for goal_of(const descriptor& description) {
    return compact_settings::of(description).goal;
  }
};

/// A static filter has no constructor from a capacity, so these traits have no `options`.
struct static_traits {
  using filter = basic_static_filter<digest, prehashed, owned_or_borrowed>;
  using view = filter;

  static filter_plan plan(const filter_request& request) {
    const static_settings settings = static_settings::plan(request.capacity, request.error_rate);
    descriptor description = descriptor_of_kind("static");
    description.hash_seed = request.salt;
    settings.describe(description);
    return {description, settings.size_bytes, 1, 1 + divide_up(settings.slot_bits, 8)};
  }

  static std::vector<report_field> report(const descriptor& description) {
    return {{"slot_bits", std::uint64_t{static_settings::of(description).slot_bits}}};
  }
};

// The functions of an entry that are the same for all traits.

template <class Traits>
filter_plan plan_from_traits(const filter_request& request) {
  filter_request checked = request;
  checked.capacity = checked_capacity(request.capacity, request.error_rate);
  filter_plan plan = Traits::plan(checked);
  plan.description.hashing = request.hashing;
  return plan;
}

template <class Traits>
std::unique_ptr<local_filter> make_from_traits(const registered_kind& kind,
                                               const filter_request& request) {
  using filter = typename Traits::filter;
  if constexpr (filter::can.insert) {
    return std::make_unique<typed_filter<filter, typename Traits::view>>(
        kind, std::make_from_tuple<filter>(arguments_for<Traits>(request)), request.hashing);
  } else {
    fail<std::invalid_argument>(with_article(request.kind),
                                " filter is built from all of its keys, and not from a capacity");
  }
}

template <stored_filter Filter>
bool supports_call(std::string_view call_name) {
  using calls = boost::mp11::mp_append<any_query, any_modification, std::variant<call::to_bits>>;
  bool supported = false;
  boost::mp11::mp_for_each<calls>([&]<class Call>(const Call& /*call*/) {
    if (Call::name == call_name) supported = std::invocable<Call, Filter&>;
  });
  return supported;
}

template <class Traits>
registered_kind entry(std::string_view name) {
  using filter = typename Traits::filter;
  using view = typename Traits::view;
  static_assert(!filter::can.fills_up() || std::invocable<call::shape, const filter&>,
                "a kind that has no geometry must set can.grow or can.forget, or clear can.insert");
  registered_kind kind{.name = name,
                       .can = filter::can,
                       .blank = filter().describe(),
                       .plan = plan_from_traits<Traits>,
                       .report = Traits::report,
                       .goal_of = nullptr,
                       .supports = supports_call<filter>,
                       .make = make_from_traits<Traits>,
                       .restore = typed_filter<filter, view>::restore,
                       .restore_view = typed_filter<view, view>::restore};
  if constexpr (has_forms<filter>) kind.goal_of = Traits::goal_of;
  return kind;
}

}  // namespace

std::span<const registered_kind> all_kinds() {
  static const std::array registry{
      entry<fixed_traits<classic, cell::bit>>("standard"),
      entry<fixed_traits<partitioned, cell::bit>>("partitioned"),
      entry<fixed_traits<blocked, cell::bit>>("blocked"),
      entry<fixed_traits<classic, cell::counter>>("counting"),
      entry<fixed_traits<partitioned, cell::counter>>("counting"),
      entry<fixed_traits<blocked, cell::counter>>("counting"),
      entry<scalable_traits<blocked, cell::bit>>("scalable"),
      entry<scalable_traits<classic, cell::bit>>("scalable"),
      entry<scalable_traits<partitioned, cell::bit>>("scalable"),
      entry<scalable_traits<blocked, cell::counter>>("scalable-counting"),
      entry<scalable_traits<classic, cell::counter>>("scalable-counting"),
      entry<scalable_traits<partitioned, cell::counter>>("scalable-counting"),
      entry<window_traits<blocked>>("window"),
      entry<window_traits<classic>>("window"),
      entry<window_traits<partitioned>>("window"),
      entry<compact_traits>("compact"),
      entry<expiring_traits<blocked>>("expiring"),
      entry<expiring_traits<classic>>("expiring"),
      entry<expiring_traits<partitioned>>("expiring"),
      entry<static_traits>("static")};
  return registry;
}

}  // namespace bloomery::detail
