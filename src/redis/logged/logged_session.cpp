// The calls of a compact filter in Redis. Reads go to the client's copy, and changes to the log.
#include "logged_session.hpp"

#include <algorithm>

#include "snapshot.hpp"

namespace bloomery::redis {

void logged_session::create(if_taken taken, std::optional<std::chrono::milliseconds> expires_in,
                            sections words) {
  // Clients of release 1.2 know no entry array, so a small filter is uploaded as tables.
  if (!words.empty() &&
      detail::compact_settings::sections_of(expected()) == detail::compact_sections::entry_array) {
    const detail::compact_copy tables = restore_copy(expected(), [&](std::size_t index) {
      storage::owned<> section(words[index].size() * word_bits);
      std::ranges::copy(words[index], section.words().begin());
      return section;
    });
    descriptor description = expected();
    detail::core_access::of(tables).describe(description);
    return create_as(description, taken, expires_in, tables.slice_words());
  }
  create_as(expected(), taken, expires_in, words);
}

void logged_session::create_as(const descriptor& description, if_taken taken,
                               std::optional<std::chrono::milliseconds> expires_in,
                               sections words) {
  manifest draft{0, {}, description};
  draft.description.sections = 0;  // The snapshot's own descriptor counts them.
  if (words.empty()) {
    // The servers get no cells, but every client that opens the filter has to have room for them.
    detail::compact_settings::of(description).check_heap();
    return publish_new(draft, taken, expires_in, {});
  }
  const std::vector<word> image = encode_snapshot(description, {words.begin(), words.end()}, {});
  draft.snapshot_words = image.size();
  publish_new(draft, taken, expires_in, std::array{std::span(image)});
}

void logged_session::contains(batch digests, bool* answers) const {
  const std::unique_lock call = begin_read();
  copy_->may_contain_many(digests, std::span(answers, digests.size()));
}

bool logged_session::contains_one(digest hashed) const {
  const std::unique_lock call = begin_read();
  return copy_->may_contain(hashed);
}

std::uint64_t logged_session::count(digest hashed) const {
  const std::unique_lock call = begin_read();
  return copy_->count(hashed);
}

void logged_session::insert(batch digests, bool* answers) {
  log_change({detail::log_operation::insert, digests}, answers);
}

void logged_session::erase(batch digests, bool* answers) {
  log_change({detail::log_operation::erase, digests}, answers);
}

bool logged_session::insert_copies(digest hashed, std::uint64_t count) {
  bool was_new = false;
  log_change({detail::log_operation::insert_copies, {&hashed, 1}, count}, &was_new);
  return was_new;
}

void logged_session::clear() {
  const std::unique_lock call = lock();
  reload();
  publish_empty(cached_manifest().description);
}

descriptor logged_session::describe() const {
  const std::unique_lock call = begin_read();
  return describe_copy();
}

std::uint64_t logged_session::size_bytes() const {
  const std::unique_lock call = begin_read();
  return copy_->size_bytes();
}

detail::filter_occupancy logged_session::occupancy() const {
  const std::unique_lock call = begin_read();
  return {copy_->stats(), {}};
}

void logged_session::report(std::vector<detail::report_field>& fields) const {
  const std::unique_lock call = begin_read();
  detail::core_access::of(*copy_).report(fields);
}

void logged_session::read_copy(const std::function<void(const detail::compact_copy&)>& use) const {
  const std::unique_lock call = begin_read();
  use(*copy_);
}

descriptor logged_session::download(const section_allocator& allocate) const {
  const std::unique_lock call = lock();
  catch_up();
  std::size_t index = 0;
  for (const std::span<const word> table : copy_->slice_words()) {
    std::ranges::copy(table, allocate(index++, table.size() * word_bits).begin());
  }
  return describe_copy();
}

descriptor logged_session::describe_copy() const {
  descriptor description = copy_->describe();
  description.hashing = cached_manifest().description.hashing;
  description.hash_seed = cached_manifest().description.hash_seed;
  return description;
}

// While the manifest names the same log, a rollback shows in the log itself, as a missing position.
bool logged_session::on_manifest(const manifest& next) const {
  const bool same_log = !cached_manifest().part_ids.empty() &&
                        next.part_ids[log_part] == cached_manifest().part_ids[log_part];
  check_no_rollback(!same_log && lineage_of(next) != lineage::same_or_later);
  return false;
}

void logged_session::check_same_options(const descriptor& existing,
                                        const descriptor& requested) const {
  const auto theirs = detail::compact_settings::of(existing);
  const auto ours = detail::compact_settings::of(requested);
  const auto mode_name = [](const detail::compact_settings& settings) {
    return std::string_view(settings.is_digest_set() ? "digest set" : "counting");
  };
  check_same_setting("mode", mode_name(theirs), mode_name(ours));
  check_same_setting("memory cap", theirs.max_bytes, ours.max_bytes);
  check_same_setting("optimization for", detail::name_of(theirs.goal), detail::name_of(ours.goal));
}

part_writer logged_session::make_part_writer(sections words) {
  const auto create_parts = [this, words](const manifest& draft, std::size_t first_new_part) {
    const bool is_new_filter = first_new_part == log_part;
    if (is_new_filter) log_stream(servers(), draft).create();
    if (words.empty()) return;
    // A snapshot that replaces another needs a time to live only for its upload, each exchange of
    // which has a timeout.
    const shard_set shards(servers(), draft, snapshot_part);
    const auto timeout = std::chrono::ceil<std::chrono::seconds>(where().options().timeout);
    const std::uint64_t upload_seconds =
        (shards.shard_count() / 8 + 5) * std::uint64_t(timeout.count());
    shards.create(words[0], 0, is_new_filter ? draft_seconds : upload_seconds);
  };
  // The log has no trailer to check. A snapshot may have been evicted while it had a time to live,
  // and one that replaces another may have expired if its writer stalled. A first snapshot with a
  // deadline is not checked, since it may rightly have expired by now.
  const auto needs_check = [](const manifest& draft, std::size_t part) {
    return part == snapshot_part && (deadline_of(draft, part) == 0 || draft.snapshot.sequence != 0);
  };
  return {create_parts, needs_check};
}

}  // namespace bloomery::redis
