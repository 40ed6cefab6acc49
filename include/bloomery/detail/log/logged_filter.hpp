// An attached filter that lives in memory, and logs each change to its file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include "bloomery/compact_filter.hpp"
#include "bloomery/detail/file_form.hpp"
#include "bloomery/detail/log/logged_file.hpp"

namespace bloomery::detail {

/// Lookups go straight to the core of a `Filter`, and changes through its file. Copies share both.
template <loggable Filter>
class logged_core {
  using inner = std::remove_cvref_t<decltype(core_access::of(std::declval<Filter&>()))>;
  using chunk = std::span<const digest>;

 public:
  using digest_type = digest;
  static constexpr bool writable = true;
  static constexpr bool erasable = inner::erasable;

  explicit logged_core(const std::filesystem::path& path) : both_(std::make_shared<both>()) {
    std::optional<Filter>& held = both_->filter;
    both_->file = logged_file::open(
        path,
        {[&](image_reader& reader) { held.emplace(load<Filter>(reader)); },
         [&](log_record& made, bool* answers) { apply(made, core_access::of(*held), answers); },
         [&] { return held->size_bytes(); }, [&] { return file_form<Filter>::size(*held); },
         [&](const byte_sink& sink) { file_form<Filter>::write(*held, sink); }});
  }

  [[nodiscard]] Filter& filter() const { return *checked().filter; }
  [[nodiscard]] logged_file& file() const { return *checked().file; }

  [[nodiscard]] bool contains(digest hashed) const { return filter().may_contain(hashed); }
  void contains(chunk digests, bool* out) const {
    core_access::of(filter()).contains(digests, out);
  }
  void prefetch(digest hashed) const { filter().prefetch(hashed); }

  bool insert(digest hashed) { return change({log_operation::insert, {&hashed, 1}}); }
  bool erase(digest hashed) { return change({log_operation::erase, {&hashed, 1}}); }
  void insert(chunk digests, bool* answers) {
    file().change({log_operation::insert, digests}, answers);
  }
  void erase(chunk digests, bool* answers) {
    file().change({log_operation::erase, digests}, answers);
  }
  void clear() { change({log_operation::clear}); }

  /// One that has at most one digest.
  bool change(const log_record& made) {
    bool answer = false;
    file().change(made, &answer);
    return answer;
  }

  [[nodiscard]] std::uint64_t size_bytes() const { return filter().size_bytes(); }
  [[nodiscard]] double estimated_size() const { return filter().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const { return filter().estimated_error_rate(); }

 private:
  struct both {
    std::optional<Filter> filter;
    std::unique_ptr<logged_file> file;  ///< It writes the filter when it ends.
  };

  [[nodiscard]] both& checked() const {
    if (!both_) fail<std::invalid_argument>("a moved-from filter has no file");
    return *both_;
  }

  std::shared_ptr<both> both_;
};

/// The filter itself or, if it logs, the one that it holds.
template <class Filter>
[[nodiscard]] const auto& unattached(const Filter& given) {
  if constexpr (requires { given.filter(); }) {
    return given.filter();
  } else {
    return given;
  }
}

/// Each call is that of `Filter`, and is there if that one is. It does not derive from `Filter`, so
/// that nothing can change the filter without its log.
template <loggable Filter>
class logged_filter
    : public keyed_filter<typename Filter::key_type, typename Filter::hasher, logged_core<Filter>> {
  using key = typename Filter::key_type;
  using base = keyed_filter<key, typename Filter::hasher, logged_core<Filter>>;
  using base::core;

 public:
  explicit logged_filter(const logged_core<Filter>& opened)
      : base(opened, opened.filter().hash_seed()) {}

  /// For the other calls that only read, and for other filters' calls that take one.
  [[nodiscard]] const Filter& filter() const { return core().filter(); }
  operator const Filter&() const { return filter(); }

  /// As that of a mapped filter.
  void sync() { core().file().sync(); }

  void swap(logged_filter& other) noexcept { this->swap_core_and_seed(other); }

  [[nodiscard]] descriptor describe() const { return filter().describe(); }
  [[nodiscard]] std::uint64_t capacity() const { return filter().capacity(); }
  [[nodiscard]] double error_rate() const { return filter().error_rate(); }
  [[nodiscard]] auto size() const requires requires(Filter f) { f.size(); }
  { return filter().size(); }
  [[nodiscard]] auto max_capacity() const requires requires(Filter f) { f.max_capacity(); }
  { return filter().max_capacity(); }
  [[nodiscard]] auto error_rate_bound() const requires requires(Filter f) { f.error_rate_bound(); }
  { return filter().error_rate_bound(); }
  [[nodiscard]] auto shape() const requires requires(Filter f) { f.shape(); }
  { return filter().shape(); }
  [[nodiscard]] auto slice_count() const requires requires(Filter f) { f.slice_count(); }
  { return filter().slice_count(); }
  [[nodiscard]] auto pending_erases() const requires requires(Filter f) { f.pending_erases(); }
  { return filter().pending_erases(); }
  [[nodiscard]] auto generations() const requires requires(Filter f) { f.generations(); }
  { return filter().generations(); }
  [[nodiscard]] auto horizon() const requires requires(Filter f) { f.horizon(); }
  { return filter().horizon(); }
  [[nodiscard]] auto lifetime() const requires requires(Filter f) { f.lifetime(); }
  { return filter().lifetime(); }
  [[nodiscard]] auto optimized_for() const requires has_forms<Filter> {
    return filter().optimized_for();
  }

  template <key_argument<key, typename Filter::hasher, digest> K = key>
  [[nodiscard]] auto count(const K& given) const requires requires(Filter f) {
    f.count(given);
  }
  { return filter().count(given); }

  template <std::ranges::input_range Keys = std::initializer_list<key>>
  [[nodiscard]] auto count_many(Keys&& keys) const requires requires(Filter f) {
    f.count_many(keys);
  }
  { return filter().count_many(keys); }

  [[nodiscard]] bool operator==(const Filter& other) const { return filter() == other; }

  using base::insert;

  template <key_argument<key, typename Filter::hasher, digest> K = key>
  bool insert(const K& given, copies times) requires requires(Filter& f) {
    f.insert(given, times);
  }
  {
    const digest hashed = this->digest_of(given);
    if (times.count == 0) return !this->may_contain(hashed);
    return core().change({log_operation::insert_copies, {&hashed, 1}, times.count});
  }

  void advance() requires requires(Filter& f) { f.advance(); }
  { core().change({log_operation::advance}); }

  // These write a new file.

  template <class Other, class... Limit>
  void merge(const Other& other, const Limit&... accepted) requires requires(Filter& f) {
    f.merge(unattached(other), accepted...);
  }
  {
    with_snapshot(unattached(other), [&](const auto& still) {
      rebuild([&](Filter& f) { f.merge(still, accepted...); });
    });
  }

  template <class Other>
  void intersect(const Other& other) requires requires(Filter& f) {
    f.intersect(unattached(other));
  }
  {
    with_snapshot(unattached(other),
                  [&](const auto& still) { rebuild([&](Filter& f) { f.intersect(still); }); });
  }

  std::uint64_t fold(double rate) requires requires(Filter& f) { f.fold(rate); }
  {
    std::uint64_t factor = 1;
    rebuild([&](Filter& f) { factor = f.fold(rate); });
    return factor;
  }

  void reserve(std::uint64_t keys) requires requires(Filter& f) { f.reserve(keys); }
  {
    rebuild([&](Filter& f) { f.reserve(keys); });
  }

  void shrink_to_fit() requires requires(Filter& f) { f.shrink_to_fit(); }
  {
    rebuild([](Filter& f) { f.shrink_to_fit(); });
  }

  void optimize(optimize_for goal) requires has_forms<Filter> {
    if (optimized_for() != goal) rebuild([&](Filter& f) { f.optimize(goal); });
  }

  void retry_pending_erases() requires requires(Filter& f) { f.retry_pending_erases(); }
  {
    rebuild([](Filter& f) { f.retry_pending_erases(); });
  }

 private:
  /// A copy changes first, so that a failure leaves both the filter and the file as they were.
  template <std::invocable<Filter&> Change>
  void rebuild(Change change) {
    const auto write_changed = [&](const byte_sink& sink) {
      Filter trial(filter());
      change(trial);
      this->check_same_seed(trial.hash_seed());
      file_form<Filter>::write(trial, sink);
    };
    core().file().replace(write_changed, [&] { change(core().filter()); });
  }
};

}  // namespace bloomery::detail
