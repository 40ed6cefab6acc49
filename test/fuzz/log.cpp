// The log that follows an image. The first byte chooses the kind, and the rest is a script of
// records whose checksums are right. Its own bytes then follow those, as records that are torn or
// damaged.
#include <algorithm>
#include <array>

#include "../../src/format/frame.hpp"
#include "../../src/format/log_frame.hpp"
#include "bloomery/any_filter.hpp"
#include "bloomery/detail/log/record.hpp"
#include "bloomery/file.hpp"
#include "fuzz.hpp"

namespace bloomery::fuzz {
namespace {

using bytes_type = std::vector<std::byte>;

constexpr word salt = 0x5a17;

/// Each kind, and then a compact filter for speed with each width of lanes.
any_filter<std::uint64_t> chosen_filter(std::byte choice) {
  constexpr std::array lane_rates{0.01, 1e-4};
  const std::vector<std::string_view> kinds = kind_names();
  const std::size_t at = std::to_integer<std::size_t>(choice) % (kinds.size() + lane_rates.size());
  if (at < kinds.size()) return {kinds[at], 20, 0.01};
  return {"compact", 20, lane_rates[at - kinds.size()], optimize_for::speed};
}

bytes_type logged_image(std::byte choice) {
  bytes_type image = saved_bytes(chosen_filter(choice));
  frame::preamble header = frame::parse_preamble(std::span(image).first(frame::preamble_bytes));
  header.file_state = frame::state::logged;
  std::ranges::copy(header.bytes(), image.begin());
  return image;
}

/// Each record is a byte for its verb, one for its number of digests, its argument and those.
bytes_type records_of(std::span<const std::byte> script) {
  bytes_type log;
  detail::field_reader fields(script);
  for (std::uint64_t place = 1; fields.rest().size() >= 10; ++place) {
    const auto action = static_cast<detail::log_operation>(fields.take<std::uint8_t>() % 7);
    const std::size_t wanted = fields.take<std::uint8_t>();
    const auto argument = fields.take<std::uint64_t>();
    std::vector<digest> digests(std::min(wanted, fields.rest().size() / sizeof(digest)));
    for (digest& each : digests) each.value = fields.take<std::uint64_t>();
    const detail::log_record change{action, digests, argument};
    log.resize(log.size() + change.size_bytes());
    encode_record(change, frame::record_checksum_seed(salt, place),
                  std::span(log).last(change.size_bytes()));
  }
  return log;
}

void open_with(bytes_type file, std::span<const std::byte> records, std::size_t synced) {
  detail::append_field(file, frame::make_mark(frame::mark::synced, synced));
  detail::append_field(file, frame::make_mark(frame::mark::written, records.size()));
  detail::append_field(file, salt);
  file.insert(file.end(), records.begin(), records.end());
  open_and_use(file);
}

}  // namespace

void run(std::span<const std::byte> input) {
  if (input.empty()) return;
  const bytes_type image = logged_image(input.front());
  const bytes_type sound = records_of(input.subspan(1));
  open_with(image, sound, sound.size());
  bytes_type then_raw = sound;
  then_raw.insert(then_raw.end(), input.begin() + 1, input.end());
  open_with(image, then_raw, 0);
}

}  // namespace bloomery::fuzz
