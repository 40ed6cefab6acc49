// Works out where each line ends in the output, and inserts the lines in order.
#include "pending_lines.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace bloomery::cli {

pending_lines::pending_lines(changing_filter& state, rate_guard& guard)
    : state_(state),
      guard_(guard),
      inserts_old_lines_(state.counts_repeats() && !state.filter().can().expire) {}

void pending_lines::mark_repeats(std::span<const digest> lines, std::span<bool> is_old) {
  std::vector<const digest*>& set = known_lines_;
  set.assign(std::bit_ceil(4 * (new_.digests.size() + lines.size()) + 1), nullptr);
  const auto was_known = [&set, mask = set.size() - 1](const digest& line) {
    std::size_t slot = line.value & mask;
    while (set[slot] != nullptr && *set[slot] != line) slot = (slot + 1) & mask;
    return std::exchange(set[slot], &line) != nullptr;
  };
  for (const digest& line : new_.digests) was_known(line);
  for (std::size_t i = 0; i < lines.size(); ++i) is_old[i] = is_old[i] || was_known(lines[i]);
}

void pending_lines::add(const record_batch& batch, std::span<const digest> lines,
                        std::span<const bool> is_old, std::uint64_t offset,
                        std::span<const digest> excluded) {
  std::uint64_t end = offset + batch.header.size();
  key_batch unkeyed = batch.unkeyed;
  for (std::size_t i = 0; i < batch.records.size(); ++i) {
    const std::string_view record = batch.records[i];
    for (; !unkeyed.empty() && unkeyed[0].data() < record.data(); unkeyed = unkeyed.subspan(1)) {
      end += unkeyed[0].size() + 1;
    }
    if (!is_old[i]) {
      end += record.size() + 1;
      new_.push(lines[i], end);
      all_.push(lines[i], end);
    } else if (inserts_old_lines_ && !std::ranges::binary_search(excluded, lines[i])) {
      all_.push(lines[i], end);
    }
  }
}

void pending_lines::insert_within(std::uint64_t bytes) {
  const std::size_t count = all_.count_within(bytes);
  if (count == 0) return;
  state_.insert(std::span(all_.digests).first(count), nullptr);
  all_.drop_first(count);
  const std::size_t new_count = new_.count_within(bytes);
  guard_.spend(new_count);
  new_.drop_first(new_count);
}

std::size_t pending_lines::line_queue::count_within(std::uint64_t bytes) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(ends, bytes) - ends.begin());
}

void pending_lines::line_queue::drop_first(std::size_t count) {
  digests.erase(digests.begin(), digests.begin() + static_cast<std::ptrdiff_t>(count));
  ends.erase(ends.begin(), ends.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace bloomery::cli
