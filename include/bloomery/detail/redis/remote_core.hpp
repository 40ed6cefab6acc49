// The core of a `redis::shared_filter`: it passes each call on to a `remote_filter`.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <type_traits>

#include "bloomery/detail/forwarding/calls.hpp"
#include "bloomery/detail/redis/described_filter.hpp"
#include "bloomery/detail/redis/remote_filter.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery::detail {

/// A local filter type that Redis can keep. Window filters and scalable counting filters are not
/// among them, because their operations must see or change all slices atomically.
template <class F>
concept shareable_filter =
    stored_filter<F> && std::same_as<typename F::digest_type, digest> && F::can.live_in_redis;

/// A shareable filter whose cells are spread over Redis strings, its *shards*. The only other
/// shareable filter, the compact one, is kept as a snapshot and a log.
template <class F>
concept sharded_filter = shareable_filter<F> && requires {
  typename F::layout_type;
};

/// Copies share one `remote_filter`, and so its connections.
template <shareable_filter Local>
class remote_core : public policies_of<Local> {
  using batch = digest_filter::batch;
  /// The local object on which `query` makes its call, in place of the filter in Redis.
  using stand_in = std::conditional_t<sharded_filter<Local>, described_filter<Local>, compact_copy>;

 public:
  using digest_type = digest;
  static constexpr bool writable = true;
  static constexpr bool erasable = Local::can.erase;

  explicit remote_core(const std::shared_ptr<remote_filter>& remote) : remote_(remote) {}

  // There is no move constructor, so a moved-from core still has its filter.
  remote_core(const remote_core&) = default;
  remote_core& operator=(const remote_core&) = default;
  ~remote_core() = default;

  [[nodiscard]] const remote_filter& remote() const noexcept { return *remote_; }

  // What `keyed_filter` needs.

  void contains(batch digests, bool* answers) const { remote_->contains(digests, answers); }
  void insert(batch digests, bool* answers) { remote_->insert(digests, answers); }
  void erase(batch digests, bool* answers) { remote_->erase(digests, answers); }

  [[nodiscard]] bool contains(digest hashed) const { return remote_->contains_one(hashed); }
  bool insert(digest hashed) {
    bool was_new = false;
    remote_->insert({&hashed, 1}, &was_new);
    return was_new;
  }
  bool erase(digest hashed) {
    bool was_present = false;
    remote_->erase({&hashed, 1}, &was_present);
    return was_present;
  }
  void clear() { remote_->clear(); }

  [[nodiscard]] std::uint64_t size_bytes() const { return remote_->size_bytes(); }
  [[nodiscard]] double estimated_size() const {
    if constexpr (sharded_filter<Local>) {
      return combined(remote_->fill()).estimated_size;
    } else {
      return query([](const auto& copy) { return copy.estimated_size(); });
    }
  }
  [[nodiscard]] double estimated_error_rate() const {
    return remote_->occupancy().whole.current_error_rate;
  }

  // What `forwarding_filter` needs. Calls that need all cells in one place, or that rebuild the
  // filter, are not forwarded: users `pull` the filter for those.

  template <std::invocable<const Local&> Query>
  requires std::invocable<Query, const stand_in&>
  [[nodiscard]] std::invoke_result_t<Query, const Local&> query(const Query& call) const {
    if constexpr (sharded_filter<Local>) {
      return call(stand_in{remote_->describe()});
    } else {
      std::invoke_result_t<Query, const Local&> result{};
      remote_->replicated()->read_copy([&](const compact_copy& copy) { result = call(copy); });
      return result;
    }
  }

  [[nodiscard]] descriptor query(call::describe /*call*/) const { return remote_->describe(); }
  [[nodiscard]] filter_stats query(call::stats /*call*/) const {
    return remote_->occupancy().whole;
  }

  [[nodiscard]] auto query(call::count call) const requires(Local::can.count) {
    return static_cast<std::invoke_result_t<call::count, const Local&>>(
        remote_->count(call.hashed));
  }

  bool modify(call::insert_copies call) requires std::invocable<call::insert_copies, Local&> {
    return remote_->replicated()->insert_copies(call.hashed, call.times.count);
  }

 private:
  std::shared_ptr<remote_filter> remote_;
};

}  // namespace bloomery::detail
