// One client's view of a filter in Redis: it caches the manifest, and follows its replacements.
//
// The *manifest* is the Redis value that describes the filter and lists its *parts*. A part is a
// slice, a log or a snapshot, and is stored in one or more Redis keys, its *shards*. See
// manifest.hpp.
#pragma once

#include <chrono>
#include <concepts>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "../client/router.hpp"
#include "bloomery/detail/redis/remote_filter.hpp"
#include "manifest.hpp"
#include "publish.hpp"
#include "shard_set.hpp"

namespace bloomery::redis {

/// The base of `sharded_session` and `logged_session`. It knows the manifest, and nothing of cells
/// or logs.
///
/// `const` here means that a call leaves the filter in Redis unchanged. The connections and the
/// cached state change in any call, so they are `mutable`, and guarded by the mutex of `lock`.
class session : public detail::remote_filter {
 public:
  using sections = std::span<const std::span<const word>>;

  // A new session needs one call of either `open` or `create` before any other call. They implement
  // `open_remote` and `create_remote`, which remote_filter.hpp describes.

  void open();
  virtual void create(if_taken taken, std::optional<std::chrono::milliseconds> expires_in,
                      sections words) = 0;

  [[nodiscard]] seed hash_seed() const noexcept final { return manifest_.description.hash_seed; }

 protected:
  /// `expected` describes the filter to open or to create.
  session(const address& where, const detail::remote_type& type, descriptor expected);

  /// Every other protected member needs this lock, once the filter is open.
  [[nodiscard]] std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }

  [[nodiscard]] router& servers() const noexcept { return servers_; }
  [[nodiscard]] const address& where() const noexcept { return servers_.where(); }
  [[nodiscard]] const descriptor& expected() const noexcept { return expected_; }
  /// Returns the manifest as it was last read.
  [[nodiscard]] const manifest& cached_manifest() const noexcept { return manifest_; }

  // Following the manifest.

  /// Reads the manifest again, and returns whether the filter has changed. Throws `errc::lost` if
  /// it was dropped, or replaced by one of another type or seed.
  bool reload() const;

  /// Tells whether `client_options::recheck` has passed since the manifest was last read.
  [[nodiscard]] bool manifest_is_stale() const;

  /// Handles a missing shard by moving to the filter that has replaced ours. Throws `errc::lost` if
  /// the manifest is unchanged, since the shard has then been deleted or evicted.
  void recover(const missing_shard& gap) const;

  /// Reloads the manifest, and returns the result of `read()`. If `read` throws `missing_shard`
  /// because the filter has been replaced, it is called again for the new one.
  template <std::invocable Read>
  std::invoke_result_t<Read> read_consistently(Read read) const {
    for (reload();;) {
      try {
        return read();
      } catch (const missing_shard& gap) {
        recover(gap);
      }
    }
  }

  /// Throws `errc::lost` if `detected` is true, or was in any earlier call. `detected` means that
  /// the server has been rolled back to an older state. The session remembers that, since other
  /// clients' writes would soon hide the signs.
  void check_no_rollback(bool detected = false) const;

  /// How a manifest that has just been read relates to `cached_manifest()`.
  enum class lineage {
    same_or_later,  ///< It has our newest part, or it has replaced ours with no loss between.
    earlier,        ///< Its newest part is one of our older ones, so the server was rolled back.
    unknown,        ///< It lacks our newest part, and the server may have been rolled back.
  };
  [[nodiscard]] lineage lineage_of(const manifest& next) const;

  // Replacing the manifest.

  /// Publishes `draft` as a new filter. If the name is in use, `taken` says whether to open the
  /// existing filter, to replace it or to throw. If the name is free but has orphans (see
  /// strays.hpp), `if_taken::replace` deletes them, and the other choices throw `errc::lost`.
  void publish_new(manifest draft, if_taken taken,
                   std::optional<std::chrono::milliseconds> expires_in, sections words);

  /// Replaces `cached_manifest()` by `next`. If another client has changed the manifest first, it
  /// moves to that client's manifest instead, as `reload` does.
  void publish_successor(const manifest& next, sections words = {});

  /// Replaces the filter by the empty one that `empty` describes, even if other clients have grown
  /// or replaced it meanwhile. Throws `errc::lost` if the filter was dropped, or replaced by one of
  /// another type or seed.
  void publish_empty(descriptor empty);

  /// Runs `change` under a lease (a lock among clients; see lease.hpp), or returns without running
  /// it and without an error. It skips `change` if `reload` finds that the filter has changed, or
  /// if `keep_waiting` returns false while another client holds the lease.
  void change_exclusively(const std::function<bool()>& keep_waiting,
                          const std::function<void()>& change);

  /// Throws `std::invalid_argument` if the existing filter was created with another value of
  /// `field`.
  template <class Value>
  void check_same_setting(std::string_view field, const Value& existing,
                          const Value& requested) const {
    if (existing == requested) return;
    detail::fail<std::invalid_argument>(to_string(where()), " exists with the ", field, ' ',
                                        existing, ", not ", requested);
  }

 private:
  // What the derived classes decide.

  /// Checks a manifest that is about to become `cached_manifest()`, and updates the state that
  /// depends on it. Returns true if the filter has changed in a way that the manifest does not
  /// show.
  virtual bool on_manifest(const manifest& next) const = 0;

  /// Calls `check_same_setting` for the settings other than the capacity, error rate and seed.
  virtual void check_same_options(const descriptor& existing,
                                  const descriptor& requested) const = 0;

  /// Returns the `part_writer` that creates the Redis keys of new parts. It fills them from
  /// `words`, or leaves them empty if there are no words.
  [[nodiscard]] virtual part_writer make_part_writer(sections words) = 0;

  /// Tells whether this client can move to `candidate`: the name has not been dropped in between,
  /// and the filter has the same type, hasher and seed, so that keys have the same digests.
  [[nodiscard]] bool can_follow(const std::optional<manifest>& candidate) const;
  /// Does what `reload` does, with a manifest that has been read already.
  bool follow(std::optional<manifest> next) const;
  bool adopt(manifest next) const;

  descriptor expected_;
  mutable std::mutex mutex_;
  mutable router servers_;
  mutable manifest manifest_;
  mutable clock::time_point read_at_;  ///< When `manifest_` was read.
  mutable server_history history_;     ///< Of the server that `manifest_` came from.
  mutable bool rolled_back_ = false;
};

}  // namespace bloomery::redis
