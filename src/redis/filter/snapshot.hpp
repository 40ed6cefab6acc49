// What a compact filter's log has come to at some place, in memory and as it is stored.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/detail/redis/store.hpp"

namespace bloomery::redis {

/// What became of a writer's latest record. Snapshots hold these, so that a writer whose reply was
/// lost still learns its answers once the log has been trimmed.
struct receipt {
  word writer;
  word place;
  word refused;  ///< 1 if the filter could not take all of its keys.
  std::array<word, kernel::chunk_size / word_bits> answers;
};

/// Those of the writers who came last.
class receipts {
 public:
  void add(const receipt& latest) {
    if (!by_writer_.contains(latest.writer) && by_writer_.size() == most_writers) {
      by_writer_.erase(oldest().writer);
    }
    by_writer_[latest.writer] = latest;
  }

  [[nodiscard]] std::optional<receipt> after(word place, word writer) const {
    const auto found = by_writer_.find(writer);
    if (found == by_writer_.end() || found->second.place <= place) return std::nullopt;
    return found->second;
  }

  /// Whether every writer of a record after `place` is here.
  [[nodiscard]] bool complete_after(word place) const {
    return by_writer_.size() < most_writers || oldest().place <= place + 1;
  }

  /// False if a record of `earlier` did not lead here. Its writer can have written no later one.
  [[nodiscard]] bool follow(const receipts& earlier) const {
    return std::ranges::all_of(earlier.by_writer_, [this](const auto& each) {
      const word before = each.second.place - 1;
      return after(before, each.first) || !complete_after(before);
    });
  }

  [[nodiscard]] std::vector<word> words() const {
    std::vector<word> all;
    for (const auto& [writer, each] : by_writer_) {
      all.insert(all.end(), {writer, each.place, each.refused});
      all.insert(all.end(), each.answers.begin(), each.answers.end());
    }
    return all;
  }

 private:
  static constexpr std::size_t most_writers = 1024;

  [[nodiscard]] const receipt& oldest() const {
    const auto place_of = [](const auto& each) { return each.second.place; };
    return std::ranges::min_element(by_writer_, {}, place_of)->second;
  }

  std::map<word, receipt> by_writer_;
};

struct snapshot {
  detail::compact_copy filter;
  receipts latest{};
};

/// The image of a compact filter, with the receipts as one more section.
[[nodiscard]] inline std::vector<word> encode_snapshot(descriptor made,
                                                       std::vector<std::span<const word>> tables,
                                                       const receipts& latest) {
  const std::vector<word> last_section = latest.words();
  tables.emplace_back(last_section);
  ++made.sections;
  std::vector<word> image(image_size(made, tables) / sizeof(word));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(image));
  write_image(made, tables, memory_sink(bytes, bytes.size()));
  return image;
}

/// No words at all are the empty filter that is `made`. Throws `format_error`.
[[nodiscard]] inline snapshot decode_snapshot(const descriptor& made, std::span<const word> image) {
  if (image.empty()) {
    const auto settings = detail::compact_settings::of(made);
    return {{settings.first_capacity, settings.error_rate, settings.goal, settings.growth}};
  }
  image_reader reader(memory_source(std::as_bytes(image)));
  const auto section = [&](std::size_t at) { return reader.read_slice<storage::owned<>>(at); };
  descriptor stored = reader.description();
  if (stored.sections-- == 0) detail::fail<format_error>("a snapshot has no sections");
  stored.hashing = identity_of<detail::prehashed, digest>();
  snapshot found{detail::compact_copy::restore(stored, section)};
  const storage::owned<> last_section = section(stored.sections);
  for (detail::field_reader fields(std::as_bytes(last_section.words())); !fields.rest().empty();) {
    receipt each{fields.take<word>(), fields.take<word>(), fields.take<word>(), {}};
    for (word& bits : each.answers) bits = fields.take<word>();
    found.latest.add(each);
  }
  return found;
}

}  // namespace bloomery::redis
