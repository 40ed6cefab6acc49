// The core of an attached filter that lives in memory and keeps a write-ahead log in its file.
#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "bloomery/detail/file/file_form.hpp"
#include "bloomery/detail/forwarding/calls.hpp"
#include "bloomery/detail/log/logged_file.hpp"

namespace bloomery::detail {

/// `Filter` takes an allocator, as all built-in filters but `any_filter` do.
template <class Filter>
concept has_allocator = requires(const Filter& filter) {
  filter.get_allocator();
};

/// Owns a `Filter` and its open file. Lookups go straight to the filter. Changes go through the
/// `logged_file`, which applies each to the filter and appends it to the log. Copies of the core
/// share the filter and the file.
template <loggable Filter>
class logged_core : public policies_of<Filter> {
  using wrapped_core = std::remove_cvref_t<decltype(core_access::of(std::declval<Filter&>()))>;
  using chunk = std::span<const digest>;

 public:
  using digest_type = digest;
  static constexpr bool writable = true;
  static constexpr bool erasable = wrapped_core::erasable;

  /// Locks the file, loads its filter and replays its log.
  explicit logged_core(const std::filesystem::path& path) : state_(std::make_shared<state>()) {
    std::optional<Filter>& loaded = state_->filter;
    state_->file = logged_file::open(
        path,
        {[&](image_reader& reader) {
           loaded.emplace(load<Filter>(reader));
           return loaded->describe().kind != reader.description().kind;
         },
         [&](log_record& change, bool* answers) {
           apply(change, core_access::of(*loaded), answers);
         },
         [&] { return loaded->size_bytes(); }, [&] { return file_form<Filter>::size(*loaded); },
         [&](const byte_sink& sink) { file_form<Filter>::write(*loaded, sink); }});
  }

  // Each throws `std::invalid_argument` if the core has been moved from.
  [[nodiscard]] const Filter& filter() const { return *checked_state().filter; }
  [[nodiscard]] logged_file& file() const { return *checked_state().file; }

  // What `keyed_filter` needs.

  [[nodiscard]] bool contains(digest hashed) const { return filter().may_contain(hashed); }
  void contains(chunk digests, bool* answers) const {
    core_access::of(filter()).contains(digests, answers);
  }
  void prefetch(digest hashed) const { filter().prefetch(hashed); }

  bool insert(digest hashed) { return log_one({log_operation::insert, {&hashed, 1}}); }
  bool erase(digest hashed) { return log_one({log_operation::erase, {&hashed, 1}}); }
  void insert(chunk digests, bool* answers) {
    file().change({log_operation::insert, digests}, answers);
  }
  void erase(chunk digests, bool* answers) {
    file().change({log_operation::erase, digests}, answers);
  }
  void clear() { log_one({log_operation::clear}); }

  [[nodiscard]] std::uint64_t size_bytes() const { return filter().size_bytes(); }
  [[nodiscard]] double estimated_size() const { return filter().estimated_size(); }
  [[nodiscard]] double estimated_error_rate() const { return filter().estimated_error_rate(); }
  [[nodiscard]] auto get_allocator() const requires has_allocator<Filter> {
    return filter().get_allocator();
  }

  // What `forwarding_filter` needs.

  template <std::invocable<const Filter&> Query>
  [[nodiscard]] std::invoke_result_t<Query, const Filter&> query(const Query& call) const {
    return call(filter());
  }

  bool modify(call::insert_copies call) requires std::invocable<call::insert_copies, Filter&> {
    return log_one({log_operation::insert_copies, {&call.hashed, 1}, call.times.count});
  }

  void modify(call::advance /*call*/) requires std::invocable<call::advance, Filter&> {
    log_one({log_operation::advance});
  }

  void modify(call::optimize call) requires std::invocable<call::optimize, Filter&> {
    if (filter().optimized_for() != call.goal) rewrite(call);
  }

  /// No log record can express any other modification, so each writes a new file.
  template <std::invocable<Filter&> Modification>
  std::invoke_result_t<Modification, Filter&> modify(const Modification& call) {
    using result_type = std::invoke_result_t<Modification, Filter&>;
    if constexpr (std::is_void_v<result_type>) {
      rewrite(call);
    } else {
      result_type result{};
      rewrite([&](Filter& target) { result = call(target); });
      return result;
    }
  }

 private:
  struct state {
    std::optional<Filter> filter;
    /// Declared last, because its destructor still saves the filter.
    std::unique_ptr<logged_file> file;
  };

  [[nodiscard]] state& checked_state() const {
    if (!state_) fail<std::invalid_argument>("a moved-from filter has no file");
    return *state_;
  }

  /// Applies and logs a record that has at most one digest, and returns that digest's answer.
  bool log_one(const log_record& change) {
    bool answer = false;
    file().change(change, &answer);
    return answer;
  }

  /// Applies `change` to a copy of the filter, saves the copy as the new file, and only then
  /// applies it to the filter. So if the first `change` or the save fails, the filter is as it was.
  template <std::invocable<Filter&> Change>
  void rewrite(const Change& change) {
    const auto write_changed_copy = [&](const byte_sink& sink) {
      Filter copy(filter());
      change(copy);
      file_form<Filter>::write(copy, sink);
    };
    file().replace(write_changed_copy, [&] { change(*state_->filter); });
  }

  std::shared_ptr<state> state_;
};

}  // namespace bloomery::detail
