// The lookups, inserts and erases of a sharded filter, which carry on while it grows or is
// replaced.
//
// Each slice is split into Redis strings, its *shards*, and each shard stores a *quota* (see
// `trailer` in shard_map.hpp). In a chain, which is a scalable or expiring filter, that is the
// number of new keys that the shard may still take. In a fixed-size filter it only counts changes,
// downwards, so that a client can notice a rollback.
//
// In a scalable filter a key maps to one shard in each slice, and belongs in the first of those
// that has a quota left. A shard whose quota is used up is *full*, and its cells never change. So
// every client passes the same shards and reaches the same one, where a single atomic command
// decides whether the key is new. Only a client that finds all of them full has to ask whether
// there are more slices. An expiring filter does the same among the slices of the present period.
#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include "sharded_session.hpp"

namespace bloomery::redis {
namespace {

/// Tells whether a shard had the quota `first` before it had `second`. Quotas only fall, but that
/// of a fixed-size filter wraps around. So `first` must be higher, modulo 2^32, by less than a
/// sixteenth of the range: 268 million commands, or hours of a server's work.
bool precedes(std::uint32_t first, std::uint32_t second) {
  return first != second && first - second < std::uint32_t{1} << 28;
}

std::vector<key_probe> probes_for(std::span<const digest> digests) {
  std::vector<key_probe> keys;
  keys.reserve(digests.size());
  for (const digest hashed : digests) keys.push_back({hashed, keys.size()});
  return keys;
}

}  // namespace

void sharded_session::contains(batch digests, bool* answers) const {
  std::ranges::transform(look_up(digests), answers, [](unsigned count) { return count != 0; });
}

std::uint64_t sharded_session::count(digest hashed) const { return look_up({&hashed, 1}).front(); }

std::vector<unsigned> sharded_session::look_up(batch digests) const {
  std::vector<unsigned> counts(digests.size());
  const std::unique_lock call = begin_key_call();
  if (is_chain(description())) {
    find_in_chain(probes_for(digests), counts);
  } else {
    probe_single_slice(probe_action::test, probes_for(digests), counts);
  }
  return counts;
}

void sharded_session::insert(batch digests, bool* answers) {
  std::vector<unsigned> counts(digests.size());
  const std::unique_lock call = begin_key_call();
  if (is_chain(description())) {
    add_to_chain(probes_for(digests), counts);
  } else {
    const probe_action action =
        answers == nullptr ? probe_action::insert_blindly : probe_action::insert;
    probe_single_slice(action, probes_for(digests), counts);
  }
  if (answers == nullptr) return;
  std::ranges::transform(counts, answers, [](unsigned count) { return count == 0; });
}

void sharded_session::erase(batch digests, bool* answers) {
  if (!can().erase) {
    detail::fail<std::invalid_argument>(detail::with_article(kind()), " filter does not erase");
  }
  std::vector<unsigned> counts(digests.size());
  const std::unique_lock call = begin_key_call();
  probe_single_slice(probe_action::erase, probes_for(digests), counts);
  if (answers == nullptr) return;
  std::ranges::transform(counts, answers, [](unsigned count) { return count != 0; });
}

void sharded_session::probe_shards(probe_action action, std::span<key_probe> keys) const {
  probe(servers(), live_, layout_, action, keys);
  // The commands of one exchange can overtake each other, so each reply's quota is compared only
  // with the quotas from earlier exchanges.
  for (const key_probe& key : keys) {
    const auto seen = quotas_.find({live_.part_ids[key.slice], key.shard});
    check_no_rollback(!key.shard_missing && seen != quotas_.end() &&
                      precedes(key.quota_before, seen->second));
  }
  for (const key_probe& key : keys) {
    if (!key.shard_missing) observe_quota(key.slice, key.shard, key.quota_after);
  }
}

bool sharded_session::observe_quota(std::size_t slice, std::uint64_t shard,
                                    std::uint32_t quota) const {
  std::uint32_t& latest = quotas_.try_emplace({live_.part_ids[slice], shard}, quota).first->second;
  if (!precedes(quota, latest)) latest = quota;
  return latest == quota;
}

bool sharded_session::recover_if_missing(std::span<const key_probe> keys) const {
  const auto gap = std::ranges::find_if(keys, &key_probe::shard_missing);
  if (gap != keys.end()) recover({gap->shard, gap->slice});
  return gap != keys.end();
}

void sharded_session::probe_single_slice(probe_action action, std::vector<key_probe> pending,
                                         std::span<unsigned> counts) const {
  do {
    probe_shards(action, pending);
    for (const key_probe& key : pending) counts[key.position] = key.count;
    std::erase_if(pending, [](const key_probe& key) { return !key.shard_missing; });
  } while (recover_if_missing(pending));
}

/// Tests each key in the first `tested_slices` slices, which include all before `first_open_slice`.
/// Sets `counts[key.position]` to 1 if any of them holds the key, unless one of the key's shards is
/// missing. Each element of `keys` is then replaced by the first of these probes of that key that
/// exists:
///
/// 1. one whose shard is missing;
/// 2. one that found the key, from `first_open_slice` on;
/// 3. one whose shard has a quota left, from `first_open_slice` on;
/// 4. a stand-in for the first untested slice, as if the key were absent and had room there;
/// 5. a stand-in whose shard is full.
void sharded_session::look_up_in_slices(std::span<key_probe> keys, std::size_t tested_slices,
                                        std::size_t first_open_slice,
                                        std::span<unsigned> counts) const {
  const std::size_t slices = description().slices.size();
  std::vector<key_probe> all;
  all.reserve(keys.size() * tested_slices);
  for (const key_probe& key : keys) {
    for (std::size_t slice = 0; slice < tested_slices; ++slice)
      all.push_back({key.hashed, key.position, slice});
  }
  probe_shards(probe_action::test, all);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::span<const key_probe> by_slice =
        std::span(all).subspan(i * tested_slices, tested_slices);
    const std::span<const key_probe> open = by_slice.subspan(first_open_slice);
    auto decisive = std::ranges::find_if(by_slice, &key_probe::shard_missing);
    if (decisive == by_slice.end()) {
      if (std::ranges::any_of(by_slice, &key_probe::count)) counts[keys[i].position] = 1;
      decisive = std::ranges::find_if(open, &key_probe::count);
    }
    if (decisive == by_slice.end())
      decisive = std::ranges::find(open, false, &key_probe::shard_full);
    keys[i] = decisive != by_slice.end() ? *decisive
                                         : key_probe{.hashed = keys[i].hashed,
                                                     .position = keys[i].position,
                                                     .slice = tested_slices,
                                                     .shard_full = tested_slices == slices};
  }
}

void sharded_session::find_in_chain(std::vector<key_probe> pending,
                                    std::span<unsigned> counts) const {
  do {
    look_up_in_slices(pending, description().slices.size(), 0, counts);
    // A key whose shards are all full is absent, unless the chain has a slice that we do not know.
    std::erase_if(pending, [](const key_probe& key) { return !key.is_undecided(); });
  } while (recover_if_missing(pending) || (!pending.empty() && reload()));
}

void sharded_session::add_to_chain(std::vector<key_probe> pending, std::span<unsigned> counts) {
  publish_clock_setback();
  for (bool is_first_try = true; !pending.empty(); is_first_try = false) {
    // An insert that fetches the blocks of the newest slice needs no lookup there before it.
    const std::size_t slices = description().slices.size();
    const bool skips_newest = is_first_try && closed_slices() < slices &&
                              inserts_whole_blocks(description(), pending.size());
    look_up_in_slices(pending, slices - (skips_newest ? 1 : 0), closed_slices(), counts);
    std::vector<key_probe> writes;
    std::set<std::pair<std::size_t, std::uint64_t>> shards_to_replicate;
    for (const key_probe& key : std::exchange(pending, {})) {
      if (key.is_undecided()) {
        pending.push_back(key);
      } else if (key.count == 0 || (servers().any_replicas() &&
                                    shards_to_replicate.emplace(key.slice, key.shard).second)) {
        // An absent key is inserted. A key that is present may not have reached the replicas yet,
        // so one such key for each shard is written again, which makes the call wait for them.
        writes.push_back(key);
      }
    }
    const bool needs_slice = !pending.empty();
    probe_shards(probe_action::insert_within_quota, writes);
    for (const key_probe& key : writes) {
      counts[key.position] |= key.count;
      if (key.is_undecided()) pending.push_back(key);
    }
    std::ranges::sort(pending, {}, &key_probe::position);
    if (!recover_if_missing(pending) && needs_slice) grow();
  }
}

}  // namespace bloomery::redis
