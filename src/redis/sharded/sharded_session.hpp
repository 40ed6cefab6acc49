// A Bloom filter in Redis: its cells are in shards on the servers, and clients hold none of them.
// manifest.hpp defines shards, shard_map.hpp their quotas, and chain/expiry.hpp the periods and
// generations of an expiring filter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "../session/session.hpp"
#include "probes.hpp"

namespace bloomery::redis {

/// A fixed-size, scalable or expiring filter. sharded_session.cpp has its slices, and
/// key_operations.cpp its lookups, inserts and erases.
class sharded_session final : public session {
 public:
  sharded_session(const address& where, const detail::remote_type& type,
                  const descriptor& expected);

  void create(if_taken taken, std::optional<std::chrono::milliseconds> expires_in,
              sections words) override;

  void contains(batch digests, bool* answers) const override;
  [[nodiscard]] bool contains_one(digest hashed) const override { return count(hashed) != 0; }
  [[nodiscard]] std::uint64_t count(digest hashed) const override;
  void insert(batch digests, bool* answers) override;
  void erase(batch digests, bool* answers) override;
  void clear() override;

  // Each of these checks that every shard exists.
  [[nodiscard]] descriptor describe() const override;
  [[nodiscard]] std::uint64_t size_bytes() const override;
  [[nodiscard]] std::vector<slice_fill> fill() const override;
  [[nodiscard]] detail::filter_occupancy occupancy() const override;
  [[nodiscard]] descriptor download(const section_allocator& allocate) const override;

  void report(std::vector<detail::report_field>& /*fields*/) const override {}
  [[nodiscard]] detail::replicated_filter* replicated() noexcept override { return nullptr; }

 private:
  bool on_manifest(const manifest& next) const override;
  void check_same_options(const descriptor& existing, const descriptor& requested) const override;
  [[nodiscard]] part_writer make_part_writer(sections words) override;

  /// Takes the lock, and starts counting the periods that pass during the call.
  [[nodiscard]] std::unique_lock<std::mutex> begin_call() const;
  /// Does what `begin_call` does, and reloads the manifest if it is stale or the filter is an
  /// expiring one.
  [[nodiscard]] std::unique_lock<std::mutex> begin_key_call() const;

  // The slices.

  /// Returns the descriptor, without an expiring filter's slices that have expired.
  [[nodiscard]] const descriptor& description() const noexcept { return live_.description; }
  [[nodiscard]] shard_set shards_of(std::size_t slice) const { return {servers(), live_, slice}; }
  [[nodiscard]] bool is_expiring() const noexcept { return period_ != 0; }

  /// Returns the descriptor with each slice's present `load`, which in a chain is its number of
  /// keys. Throws `missing_shard`.
  [[nodiscard]] descriptor describe_with_loads() const;
  /// Returns the number of keys that a chain has added to a slice in Redis, and zero for a
  /// fixed-size filter. Throws `missing_shard`.
  [[nodiscard]] std::uint64_t added_keys(std::size_t slice) const;
  /// Returns the number of slices in an expiring filter's past generations, which take no keys.
  [[nodiscard]] std::size_t closed_slices() const;

  /// Adds a slice, unless another client changes the manifest first or a new period begins. In each
  /// case the caller has to probe again.
  void grow();
  /// Returns the manifest with one more slice. If that slice begins a generation, this first sets
  /// the previous generation's quotas to zero.
  [[nodiscard]] manifest with_next_slice();
  /// If the server's clock has been set back, publishes the slices' adjusted periods, so that they
  /// go on ageing from now.
  void publish_clock_setback();

  // The filter's keys. `counts` has an element for each key of the batch, and starts as zeros.
  // `probe_single_slice`, `find_in_chain` and `add_to_chain` make `counts[key.position]` positive
  // if the key tested present before. For a lookup in one slice, it is the key's smallest cell.

  /// Runs `redis::probe`. Throws `errc::lost` if a shard's quota shows a rollback.
  void probe_shards(probe_action action, std::span<key_probe> keys) const;
  /// Remembers the lowest quota of a shard, allowing for wraparound. Returns false if a lower one
  /// has been seen before.
  bool observe_quota(std::size_t slice, std::uint64_t shard, std::uint32_t quota) const;
  /// If the shard of any key was missing, calls `recover` and returns true.
  bool recover_if_missing(std::span<const key_probe> keys) const;
  void look_up_in_slices(std::span<key_probe> keys, std::size_t tested_slices,
                         std::size_t first_open_slice, std::span<unsigned> counts) const;

  [[nodiscard]] std::vector<unsigned> look_up(batch digests) const;
  void probe_single_slice(probe_action action, std::vector<key_probe> pending,
                          std::span<unsigned> counts) const;
  void find_in_chain(std::vector<key_probe> pending, std::span<unsigned> counts) const;
  void add_to_chain(std::vector<key_probe> pending, std::span<unsigned> counts);

  detail::layout_functions layout_;
  /// `cached_manifest()`, without the slices that had expired when it was read.
  mutable manifest live_;
  /// An expiring filter's present period, on the server's clock. Zero for any other filter.
  mutable std::uint64_t period_ = 0;
  mutable bool clock_set_back_ = false;
  mutable unsigned periods_in_call_ = 0;
  /// The lowest quota that has been seen in each shard, by the slice's id and the shard's number.
  mutable std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint32_t> quotas_;
};

}  // namespace bloomery::redis
