// The implementation of `local_filter`: it wraps a filter whose type is known at compile time.
#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "bloomery/detail/any/registry.hpp"
#include "bloomery/detail/prehashed.hpp"

namespace bloomery::detail {

/// Wraps a `Filter` whose keys are digests. `View` is the corresponding type over borrowed words.
/// To pass another `local_filter` to a member of `Filter`, such as `merge`, a `View` of its words
/// is made.
template <stored_filter Filter, stored_filter View>
class typed_filter final : public local_filter {
 public:
  /// `hashing` names the key type and hasher behind the digests, which `Filter` does not know.
  typed_filter(const registered_kind& kind, Filter filter, hash_identity hashing)
      : local_filter(std::string(kind.name), Filter::can),
        filter_(std::move(filter)),
        hashing_(std::move(hashing)) {}

  template <storage_policy Storage>
  static std::unique_ptr<local_filter> restore(const registered_kind& kind,
                                               const descriptor& stored,
                                               const section_source<Storage>& sections) {
    return std::make_unique<typed_filter>(kind, restore_as<Filter>(stored, sections),
                                          stored.hashing);
  }

  [[nodiscard]] std::unique_ptr<local_filter> clone() const override {
    return std::make_unique<typed_filter>(*this);
  }

  // Lookups.

  [[nodiscard]] bool contains_one(digest hashed) const override { return core().contains(hashed); }

  void prefetch(digest hashed) const override { filter_.prefetch(hashed); }

  void contains(batch digests, bool* answers) const override {
    in_chunks(digests, answers, [this](batch chunk, bool* out) { core().contains(chunk, out); });
  }

  bool try_contains(kernel::integers keys, bool* answers) const override {
    if constexpr (hashes_integers) return core().try_contains(keys, answers);
    return false;
  }

  [[nodiscard]] std::uint64_t count(digest hashed) const override {
    if constexpr (Filter::can.count) return filter_.count(hashed);
    refuse_operation(*this, "count", &capabilities::count);
  }

  // Inserts and erases.

  bool insert_one(digest hashed) override {
    if constexpr (writable) return core().insert(hashed);
    refuse_operation(*this, "insert", &capabilities::insert);
  }

  void insert(batch digests, bool* answers) override {
    if constexpr (writable) {
      return in_chunks(digests, answers,
                       [this](batch chunk, bool* out) { core().insert(chunk, out); });
    }
    refuse_operation(*this, "insert", &capabilities::insert);
  }

  bool try_insert(kernel::integers keys, bool* answers) override {
    if constexpr (hashes_integers && writable) return core().try_insert(keys, answers);
    return false;
  }

  bool erase_one(digest hashed) override {
    if constexpr (erasable) return core().erase(hashed);
    refuse_operation(*this, "erase", &capabilities::erase);
  }

  void erase(batch digests, bool* answers) override {
    if constexpr (erasable) {
      return in_chunks(digests, answers,
                       [this](batch chunk, bool* out) { core().erase(chunk, out); });
    }
    refuse_operation(*this, "erase", &capabilities::erase);
  }

  // The whole filter.

  void clear() override {
    if constexpr (writable) return filter_.clear();
    refuse_operation(*this, "clear", &capabilities::insert);
  }

  std::uint64_t fold(double error_rate) override {
    if constexpr (writable && Filter::can.fold) return filter_.fold(error_rate);
    refuse_operation(*this, "fold", &capabilities::fold);
  }

  [[nodiscard]] std::unique_ptr<local_filter> to_bits() const override {
    if constexpr (std::invocable<call::to_bits, const Filter&>) {
      const auto bits = filter_.to_bits();
      return copy_filter(with_hashing(bits.describe()), bits.slice_words());
    }
    refuse_call(*this, call::to_bits::name);
  }

  [[nodiscard]] any_result query(const any_query& call) const override {
    return std::visit([this](const auto& query) { return make_call(query, filter_); }, call);
  }

  any_result modify(const any_modification& call) override {
    return std::visit([this](const auto& change) { return make_call(change, filter_); }, call);
  }

  // Several filters.

  void merge(std::span<const local_filter* const> others,
             std::optional<max_error_rate> rate_limit) override {
    if constexpr (writable && Filter::can.merge) {
      // A merge with itself is safe only if the filter can detect it, and a view would look like
      // another filter.
      if (others.size() == 1 && others.front() == this) return merge_typed(filter_, rate_limit);
      std::vector<View> views;
      for (const local_filter* const other : others) views.push_back(view_of(*other));
      if constexpr (requires { filter_.merge(std::span(views)); }) {
        merge_typed(std::span(views), rate_limit);
      } else {
        for (const View& view : views) merge_typed(view, rate_limit);
      }
    } else {
      refuse_operation(*this, "merge", &capabilities::merge);
    }
  }

  void intersect(const local_filter& other) override {
    if constexpr (writable && Filter::can.intersect) return filter_.intersect(view_of(other));
    refuse_operation(*this, "intersect", &capabilities::intersect);
  }

  [[nodiscard]] double estimated_union_size(const local_filter& other) const override {
    if constexpr (Filter::can.insert) return filter_.estimated_union_size(view_of(other));
    refuse_operation(*this, "estimate a union", &capabilities::insert);
  }

  // Reports.

  [[nodiscard]] std::uint64_t size_bytes() const override { return filter_.size_bytes(); }
  [[nodiscard]] double estimated_size() const override { return core().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const override {
    return core().estimated_error_rate();
  }

  [[nodiscard]] filter_occupancy occupancy() const override {
    std::vector<occupancy_stats> slices;
    if constexpr (requires { core().occupancy(); }) slices = core().occupancy();
    return {filter_.stats(), slices};
  }

  void report([[maybe_unused]] std::vector<report_field>& fields) const override {
    if constexpr (requires { core().report(fields); }) core().report(fields);
    if constexpr (std::invocable<call::saturated_counters, const Filter&>) {
      if (const std::uint64_t stuck = filter_.saturated_counters())
        fields.push_back({"saturated_counters", stuck});
    }
  }

  // The stored form, and logs.

  [[nodiscard]] descriptor describe() const override { return with_hashing(filter_.describe()); }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const override {
    return filter_.slice_words();
  }

  void apply(log_record& change, bool* answers) override {
    check_supports(change.operation);
    detail::apply(change, core(), answers);
  }

  void enforce_limits(bool enforced) override { detail::enforce_limits(core(), enforced); }

 private:
  using core_type = std::remove_cvref_t<decltype(core_access::of(std::declval<Filter&>()))>;
  static constexpr bool writable = core_type::writable;
  static constexpr bool erasable = writable && Filter::can.erase;
  static constexpr bool hashes_integers = requires { requires core_type::fuses_hashing; };

  [[nodiscard]] core_type& core() noexcept { return core_access::of(filter_); }
  [[nodiscard]] const core_type& core() const noexcept { return core_access::of(filter_); }

  /// A core takes at most `kernel::chunk_size` digests at a time.
  template <std::invocable<batch, bool*> Operation>
  static void in_chunks(batch digests, bool* answers, Operation operation) {
    for (std::size_t first = 0; first < digests.size(); first += kernel::chunk_size) {
      operation(digests.subspan(first, std::min(kernel::chunk_size, digests.size() - first)),
                answers != nullptr ? answers + first : nullptr);
    }
  }

  template <class Call, class Target>
  any_result make_call([[maybe_unused]] const Call& call, [[maybe_unused]] Target& filter) const {
    if constexpr (!std::invocable<Call, Target&>) {
      refuse_call(*this, Call::name);
    } else if constexpr (std::is_void_v<typename Call::result>) {
      call(filter);
      return {};
    } else {
      return any_result(std::in_place_type<typename Call::result>, call(filter));
    }
  }

  /// An attached `any_filter` makes its changes through log records, and has to refuse the same
  /// ones, with the same errors, as one that is not attached.
  void check_supports(log_operation operation) const {
    if (!writable) refuse_operation(*this, "insert", &capabilities::insert);
    if (operation == log_operation::erase && !erasable) {
      refuse_operation(*this, "erase", &capabilities::erase);
    }
    if (operation == log_operation::advance && !std::invocable<call::advance, Filter&>) {
      refuse_call(*this, call::advance::name);
    }
    if (operation == log_operation::insert_copies &&
        !std::invocable<call::insert_copies, Filter&>) {
      refuse_call(*this, call::insert_copies::name);
    }
  }

  /// Passes `rate_limit` only to the kinds whose `merge` takes it.
  template <class Operand>
  void merge_typed(const Operand& operand,
                   [[maybe_unused]] std::optional<max_error_rate> rate_limit) {
    if constexpr (requires { filter_.merge(operand, rate_limit); }) {
      filter_.merge(operand, rate_limit);
    } else {
      filter_.merge(operand);
    }
  }

  [[nodiscard]] descriptor with_hashing(descriptor description) const {
    description.hashing = hashing_;
    return description;
  }

  /// Restores a filter of any key type as a `Restored`, whose keys are digests.
  template <stored_filter Restored>
  static Restored restore_as(descriptor stored,
                             const section_source<typename Restored::storage_type>& sections) {
    stored.hashing = identity_of<prehashed, digest>();
    return Restored::restore(stored, std::cref(sections));
  }

  /// Returns a view of the words of `other`. Throws `format_error` unless `other` has this filter's
  /// type and hashes its keys alike.
  [[nodiscard]] View view_of(const local_filter& other) const {
    const descriptor theirs = other.describe();
    check_can_combine(theirs, describe());
    return restore_as<View>(theirs, [words = other.slice_words()](std::size_t index) {
      return storage::view(words[index], nullptr);
    });
  }

  Filter filter_;
  hash_identity hashing_;
};

}  // namespace bloomery::detail
