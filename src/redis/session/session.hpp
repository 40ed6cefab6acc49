// One client's view of a filter in Redis: it caches the manifest, and follows its replacements.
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

  // Exactly one of these two comes first. They are as `open_remote` and `create_remote`.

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

  /// Reloads, and returns what `read` does. If `read` throws `missing_shard` because the filter has
  /// been replaced, it is called again for the new one.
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

  /// Throws `errc::lost` if the server has been rolled back to an older state, as `detected` or an
  /// earlier call says. It stays an error, since other clients' writes would soon hide the signs.
  void check_no_rollback(bool detected = false) const;

  /// How a manifest that has just been read relates to `cached_manifest()`.
  enum class lineage {
    same_or_later,  ///< It has our newest part, or it has replaced ours with no restart between.
    earlier,        ///< Its newest part is one of our older ones, so the server was rolled back.
    unknown,        ///< It lacks our newest part, and the server has restarted or failed over.
  };
  [[nodiscard]] lineage lineage_of(const manifest& next) const;

  // Replacing the manifest.

  /// Publishes `draft` as a new filter, or opens the existing one, as `taken` says.
  void publish_new(manifest draft, if_taken taken,
                   std::optional<std::chrono::milliseconds> expires_in, sections words);

  /// Publishes `next`, unless another client has changed the manifest first.
  void publish_successor(const manifest& next, sections words = {});

  /// Publishes a filter without keys, whatever other clients have changed meanwhile.
  void publish_empty(descriptor empty);

  /// Runs `change` under a lease, unless another client changes the manifest first. While another
  /// holds the lease, it waits for as long as `keep_waiting` returns true.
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

  /// Returns what creates the keys of new parts: from `words`, or empty if there are none.
  [[nodiscard]] virtual part_writer writer_of(sections words) = 0;

  /// Tells whether this client can go on with `candidate`, whose digests have to be the same.
  [[nodiscard]] bool is_compatible(const std::optional<manifest>& candidate) const;
  /// As `reload`, for a manifest that has been read already.
  bool follow(std::optional<manifest> next) const;
  bool adopt(manifest next) const;

  descriptor expected_;
  mutable std::mutex mutex_;
  mutable router servers_;
  mutable manifest manifest_;
  mutable clock::time_point read_at_;   ///< When `manifest_` was read.
  mutable std::string replication_id_;  ///< Of the server that `manifest_` came from.
  mutable bool rolled_back_ = false;
};

}  // namespace bloomery::redis
