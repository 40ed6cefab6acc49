// Parses replies to INFO, and compares what two of them say of a server's history.
#include "server_info.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace bloomery::redis {
namespace {

/// Returns the rest of the first line of `info` that has `label`, or empty text if none has.
std::string_view info_field(std::string_view info, std::string_view label) {
  const std::size_t start = info.find(label);
  if (start == std::string_view::npos) return {};
  info.remove_prefix(start + label.size());
  return info.substr(0, info.find('\r'));
}

/// Returns the number that `info_field` begins with, unless there is none or it is negative.
std::optional<std::uint64_t> info_number(std::string_view info, std::string_view label) {
  const std::string_view text = info_field(info, label);
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return {};
  return number;
}

}  // namespace

server_identity server_identity::parse(std::string_view info) {
  const std::string_view version = info_field(info, "\nredis_version:");
  // Nothing but digits and dots is kept, since the version goes into a message.
  return {std::string(version.substr(0, version.find_first_not_of("0123456789."))),
          std::string(info_field(info, "\nrun_id:"))};
}

bool server_identity::is_too_old() const {
  using version_numbers = std::array<unsigned, 3>;
  version_numbers numbers{};
  const char* next = version.data();
  const char* const end = next + version.size();
  for (unsigned& number : numbers) {
    const auto [number_end, error] = std::from_chars(next, end, number);
    if (error != std::errc()) return false;
    next = std::min(number_end + 1, end);
  }
  return numbers < version_numbers{6, 2, 7};
}

replication_status replication_status::parse(std::string_view info) {
  replication_status status;
  status.is_replica = info_field(info, "\nrole:") == "slave";
  if (const auto offset = info_number(info, "\nmaster_repl_offset:")) {
    status.latest = {std::string(info_field(info, "\nmaster_replid:")), *offset};
  }
  // This field is the first offset that the two streams do not share, or -1 without a promotion.
  if (const auto next_offset = info_number(info, "\nsecond_repl_offset:")) {
    status.inherited = {std::string(info_field(info, "\nmaster_replid2:")), *next_offset - 1};
  }
  constexpr std::string_view online = ",state=online,";
  for (std::size_t position = info.find(online); position != std::string_view::npos;
       position = info.find(online, position + 1)) {
    const std::string_view rest_of_line = info_field(info.substr(position), online);
    status.replica_offsets.push_back(info_number(rest_of_line, "offset=").value_or(0));
  }
  return status;
}

bool server_history::continues(const server_history& earlier) const {
  const std::optional<replication_point>& then = earlier.replication.latest;
  if (!then || !replication.latest) return run_id == earlier.run_id;
  if (replication.latest->id == then->id) return true;
  if (const std::optional<replication_point>& inherited = replication.inherited) {
    return inherited->id == then->id && inherited->offset >= then->offset;
  }
  // A primary also draws a new replication id when its first replica attaches, and when it frees
  // its backlog after the last one has left.
  return !run_id.empty() && run_id == earlier.run_id;
}

}  // namespace bloomery::redis
