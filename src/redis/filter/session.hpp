// One client's hold on a named filter: it follows the manifest as the filter grows or is replaced.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "../client/router.hpp"
#include "bloomery/detail/redis/store.hpp"
#include "manifest.hpp"
#include "probes.hpp"
#include "publish.hpp"
#include "shards.hpp"

namespace bloomery::redis {

/// What both kinds of store stand on. A member that `store` lacks is for the thread whose turn it
/// is.
class session : public detail::store {
 public:
  session(const address& where, const layout_functions& layout, descriptor wanted);

  /// One of these two comes first. See `store::open` and `store::create`.
  void find() { adopt(read_manifest(servers_)); }
  void make(if_taken taken, std::span<const std::span<const word>> words,
            std::optional<std::chrono::milliseconds> expires_in);

  /// Here and below, an expiring filter has only the slices that counted when it was last read.
  [[nodiscard]] const descriptor& description() const noexcept { return manifest_.description; }
  [[nodiscard]] const layout_functions& layout() const noexcept { return layout_; }
  [[nodiscard]] const manifest& stored() const noexcept { return stored_; }
  [[nodiscard]] seed hash_seed() const noexcept final { return description().hash_seed; }
  [[nodiscard]] router& servers() noexcept { return servers_; }

  /// The slices of an expiring filter's past generations, which take no more keys.
  [[nodiscard]] std::size_t closed_slices() const;
  /// If the server's clock has been set back, stores where that has moved the slices, so that they
  /// age from now on.
  void record_setback();

  // These two throw `errc::lost` if a shard is older than this client has seen it. So does every
  // later call, since the changes of others would soon hide that.

  void probe(action what, std::span<target> targets);
  /// The keys that a scalable filter has put in the slice. Throws `missing_shard`.
  [[nodiscard]] std::uint64_t added_keys(std::size_t slice);

  [[nodiscard]] slice_shards shards(std::size_t slice) { return {servers_, manifest_, slice}; }

  /// Reads the manifest again, and tells whether it has changed. Throws `errc::lost` if the filter
  /// was dropped, or replaced by one that this client's digests do not fit.
  bool reload();

  /// Begins a call. It reloads if `client_options::recheck` has passed, or if the filter is an
  /// expiring one.
  void recheck();

  /// Moves on to the filter that took the shard's place. Throws `errc::lost` if there is none.
  void recover(const missing_shard& gap);

  /// The result of `read` on the present manifest, or on a later one if it meets a `missing_shard`.
  template <std::invocable Read>
  std::invoke_result_t<Read> read_whole(Read read) {
    turns_ = 0;
    for (reload();;) {
      try {
        return read();
      } catch (const missing_shard& gap) {
        recover(gap);
      }
    }
  }

  /// Returns once the manifest has changed: this client or another has added a slice.
  void grow();

  /// Runs `change` unless the manifest has changed, while no other client runs one. It waits for
  /// such a client for as long as `waits` says so.
  void change_alone(const std::function<bool()>& waits, const std::function<void()>& change);

  /// Publishes `next`, unless the manifest has changed.
  void put_in_place(const manifest& next, std::span<const std::span<const word>> words = {});

  void clear() override;

 protected:
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() { return std::unique_lock(mutex_); }

 private:
  [[nodiscard]] bool is_successor(const std::optional<manifest>& current) const;
  [[nodiscard]] manifest with_next_slice();
  bool follow(std::optional<manifest> current);
  void adopt(manifest current);
  [[nodiscard]] bool is_earlier(const manifest& current);
  bool note_room(std::size_t slice, std::uint64_t shard, std::uint32_t room);
  void check_time(bool has_gone_back);

  std::mutex mutex_;
  router servers_;
  layout_functions layout_;
  descriptor wanted_;
  manifest stored_;
  manifest manifest_;         ///< The part of `stored_` that counts.
  std::uint64_t period_ = 0;  ///< The present one; zero unless the filter is an expiring one.
  bool clock_set_back_ = false;
  unsigned turns_ = 0;  ///< The periods that have begun during this call.
  clock::time_point checked_;
  std::string run_;  ///< That of the server which gave `stored_`.
  /// The latest `trailer::room` that was seen, by the slice's id and the shard.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> rooms_;
  bool gone_back_ = false;
};

[[nodiscard]] std::shared_ptr<session> compact_session(const address& where,
                                                       const descriptor& wanted);

}  // namespace bloomery::redis
