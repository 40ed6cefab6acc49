// One type of local filter behind the interface of them all.
#pragma once

#include <algorithm>
#include <utility>

#include "bloomery/detail/kinds.hpp"
#include "bloomery/detail/log/record.hpp"

namespace bloomery::detail {

/// Words that are its own or are lent to it, so that one compiled filter serves as its view too.
/// Whoever holds lent words never changes them. A copy owns its words.
class any_words {
 public:
  static constexpr bool uses_heap = true;

  any_words() = default;
  explicit any_words(std::uint64_t bit_count) : any_words(storage::owned<>(bit_count)) {}
  any_words(storage::owned<> own) noexcept : own_(std::move(own)), all_(own_.words(), nullptr) {}
  any_words(storage::view lent) noexcept : all_(std::move(lent)) {}
  any_words(const any_words& other) : any_words(other.words().size() * word_bits) {
    std::ranges::copy(other.words(), words().begin());
  }
  any_words(any_words&&) noexcept = default;
  any_words& operator=(const any_words& other) { return *this = any_words(other); }
  any_words& operator=(any_words&&) noexcept = default;
  ~any_words() = default;

  [[nodiscard]] std::span<const word> words() const noexcept { return all_.words(); }
  [[nodiscard]] std::span<word> words() noexcept {
    return {const_cast<word*>(all_.words().data()), all_.words().size()};
  }

 private:
  storage::owned<> own_;
  storage::view all_;
};

/// A `Filter` of digests, which `View` can show over another's words.
template <stored_filter Filter, stored_filter View>
class holder final : public digest_filter {
 public:
  holder(std::string_view name, Filter filter, hash_identity hashing)
      : digest_filter(name, Filter::can),
        filter_(std::move(filter)),
        hashing_(std::move(hashing)) {}

  template <storage_policy Storage>
  static std::unique_ptr<digest_filter> restore(const detail::kind& row, const descriptor& stored,
                                                const section_source<Storage>& cells) {
    return std::make_unique<holder>(row.name, open<Filter>(stored, cells), stored.hashing);
  }

  [[nodiscard]] std::unique_ptr<digest_filter> clone() const override {
    return std::make_unique<holder>(*this);
  }

  [[nodiscard]] bool contains_one(digest hashed) const override { return core().contains(hashed); }

  void prefetch(digest hashed) const override { filter_.prefetch(hashed); }

  void contains(batch digests, bool* answers) const override {
    in_chunks(digests, answers, [this](batch part, bool* out) { core().contains(part, out); });
  }

  bool try_contains(kernel::integers keys, bool* answers) const override {
    if constexpr (fuses) return core().try_contains(keys, answers);
    return false;
  }

  [[nodiscard]] std::uint64_t count(digest hashed) const override {
    if constexpr (Filter::can.count) return filter_.count(hashed);
    return digest_filter::count(hashed);
  }

  bool insert_one(digest hashed) override {
    if constexpr (writable) return core().insert(hashed);
    return digest_filter::insert_one(hashed);
  }

  void insert(batch digests, bool* answers) override {
    if constexpr (writable) {
      return in_chunks(digests, answers,
                       [this](batch part, bool* out) { core().insert(part, out); });
    }
    digest_filter::insert(digests, answers);
  }

  bool try_insert(kernel::integers keys, bool* answers) override {
    if constexpr (fuses && writable) return core().try_insert(keys, answers);
    return false;
  }

  bool erase_one(digest hashed) override {
    if constexpr (writable && Filter::can.erase) return core().erase(hashed);
    return digest_filter::erase_one(hashed);
  }

  void erase(batch digests, bool* answers) override {
    if constexpr (writable && Filter::can.erase) {
      return in_chunks(digests, answers,
                       [this](batch part, bool* out) { core().erase(part, out); });
    }
    digest_filter::erase(digests, answers);
  }

  void apply(log_record& change, bool* answers) override { detail::apply(change, core(), answers); }

  void enforce_limits(bool enforced) override { detail::enforce_limits(core(), enforced); }

  void clear() override {
    if constexpr (writable) return filter_.clear();
    digest_filter::clear();
  }

  void merge(std::span<const digest_filter* const> others,
             std::optional<max_error_rate> accepted) override {
    if constexpr (writable && Filter::can.merge) {
      // A view of this very filter would not show that it is one.
      if (others.size() == 1 && others.front() == this) return merge_within(filter_, accepted);
      std::vector<View> parts;
      for (const digest_filter* const other : others) parts.push_back(view_of(*other));
      if constexpr (requires { filter_.merge(std::span(parts)); }) {
        merge_within(std::span(parts), accepted);
      } else {
        for (const View& part : parts) merge_within(part, accepted);
      }
    } else {
      digest_filter::merge(others, accepted);
    }
  }

  void intersect(const digest_filter& other) override {
    if constexpr (writable && Filter::can.intersect) return filter_.intersect(view_of(other));
    digest_filter::intersect(other);
  }

  std::uint64_t fold(double rate) override {
    if constexpr (writable && Filter::can.fold) return filter_.fold(rate);
    return digest_filter::fold(rate);
  }

  void optimize(optimize_for goal) override {
    if constexpr (writable && has_forms<Filter>) return filter_.optimize(goal);
    digest_filter::optimize(goal);
  }

  [[nodiscard]] std::uint64_t capacity() const override { return filter_.capacity(); }
  [[nodiscard]] std::uint64_t size_bytes() const override { return filter_.size_bytes(); }
  [[nodiscard]] double estimated_size() const override { return core().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const override {
    return core().estimated_error_rate();
  }
  [[nodiscard]] double estimated_union_size(const digest_filter& other) const override {
    if constexpr (Filter::can.insert) return filter_.estimated_union_size(view_of(other));
    refuse("estimate a union", &capabilities::insert);
  }

  [[nodiscard]] filter_occupancy occupancy() const override {
    std::vector<occupancy_stats> slices;
    if constexpr (requires { core().occupancy(); }) slices = core().occupancy();
    return {{combined(slices).occupied_cells, estimated_size(), estimated_error_rate()}, slices};
  }

  [[nodiscard]] std::vector<report_field> facts() const override {
    std::vector<report_field> all = digest_filter::facts();
    if constexpr (requires { core().report(all); }) core().report(all);
    return all;
  }

  [[nodiscard]] descriptor describe() const override {
    descriptor made = filter_.describe();
    made.hashing = hashing_;
    return made;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const override {
    return filter_.slice_words();
  }

 private:
  using core_type = std::remove_cvref_t<decltype(core_access::of(std::declval<Filter&>()))>;
  static constexpr bool writable = core_type::writable;
  static constexpr bool fuses = requires { requires core_type::fuses; };

  [[nodiscard]] core_type& core() noexcept { return core_access::of(filter_); }
  [[nodiscard]] const core_type& core() const noexcept { return core_access::of(filter_); }

  template <std::invocable<batch, bool*> Call>
  static void in_chunks(batch digests, bool* answers, Call call) {
    for (std::size_t at = 0; at < digests.size(); at += kernel::chunk_size) {
      call(digests.subspan(at, std::min(kernel::chunk_size, digests.size() - at)),
           answers != nullptr ? answers + at : nullptr);
    }
  }

  template <class Operand>
  void merge_within(const Operand& operand,
                    [[maybe_unused]] std::optional<max_error_rate> accepted) {
    if constexpr (requires { filter_.merge(operand, accepted); }) {
      filter_.merge(operand, accepted);
    } else {
      filter_.merge(operand);
    }
  }

  template <stored_filter Opened>
  static Opened open(descriptor stored,
                     const section_source<typename Opened::storage_type>& cells) {
    stored.hashing = identity_of<prehashed, digest>();
    return Opened::restore(stored, std::cref(cells));
  }

  [[nodiscard]] View view_of(const digest_filter& other) const {
    const descriptor theirs = other.describe();
    check_combines(theirs, describe());
    return open<View>(theirs, [words = other.slice_words()](std::size_t at) {
      return storage::view(words[at], nullptr);
    });
  }

  Filter filter_;
  hash_identity hashing_;
};

}  // namespace bloomery::detail
