// Reading the log that follows an image.
#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"
#include "frame.hpp"

namespace bloomery {
namespace {

using detail::fail;

struct log_header {
  std::uint64_t synced_bytes;
  std::uint64_t written_bytes;
  word salt;
};

/// None if the log has no records yet. Throws `format_error`.
std::optional<log_header> read_log_header(const byte_source& source, bool salted, bool announced) {
  std::array<word, frame::log_header_bytes / sizeof(word)> fields{};
  const std::span<std::byte> bytes =
      std::as_writable_bytes(std::span(fields))
          .first(salted ? frame::log_header_bytes : frame::marks_bytes);
  if (source.read(bytes) != bytes.size()) return std::nullopt;
  const log_header header{fields[0] & frame::most_log_bytes, fields[1] & frame::most_log_bytes,
                          fields[2]};
  if (fields[0] == frame::make_mark(frame::mark::synced, header.synced_bytes) &&
      fields[1] == frame::make_mark(frame::mark::written, header.written_bytes)) {
    return header;
  }
  if (!announced) fail<format_error>("the filter is too long: what follows it is no log");
  // The file grows past this header only once that is on the disk. Until then a power cut can leave
  // anything in it.
  if (source.read(bytes.first(1)) == 0) return std::nullopt;
  fail<format_error>("the filter is damaged: the length of its log has a wrong checksum");
}

/// The bytes of a log, a window at a time.
class log_window {
 public:
  log_window(const byte_source& source, std::uint64_t size_bytes)
      : source_(source), unread_(size_bytes) {}

  /// The next so many, or as many as there are.
  std::span<const std::byte> peek(std::size_t count) {
    if (held_.size() - next_ < count && unread_ != 0) {
      held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(next_));
      next_ = 0;
      const std::size_t more = std::min<std::uint64_t>(unread_, count + (1 << 16));
      held_.resize(held_.size() + more);
      const std::size_t lacking = more - source_.read(std::span(held_).last(more));
      held_.resize(held_.size() - lacking);
      unread_ = lacking != 0 ? 0 : unread_ - more;
    }
    return std::span(held_).subspan(next_, std::min(count, held_.size() - next_));
  }

  void skip(std::size_t count) noexcept { next_ += count; }

 private:
  const byte_source& source_;
  std::uint64_t unread_;
  std::vector<std::byte> held_;
  std::size_t next_ = 0;
};

/// Whether a file whose log ends after so many bytes is a copy from before the log had grown to
/// `header`. `tar` takes a file's length first, and its bytes later.
bool is_earlier_length(std::uint64_t log_bytes, const log_header& header) {
  return log_bytes < header.synced_bytes && log_bytes % frame::log_room_unit == 0;
}

}  // namespace

void image_reader::replay(const std::function<void(detail::log_record&)>& apply) {
  if (!logged()) return;
  const std::optional<log_header> header = read_log_header(source_, salted_, announced_log_);
  if (!header) return;
  log_window log(source_, header->written_bytes);
  std::vector<digest> room;
  for (std::uint64_t done = 0, place = 1; done < header->written_bytes; ++place) {
    std::span<const std::byte> bytes = log.peek(sizeof(word));
    std::size_t size = sizeof(word);
    if (bytes.size() == size) size = detail::record_bytes(detail::field_reader(bytes).take<word>());
    bytes = log.peek(size);
    std::optional<detail::log_record> change =
        detail::decode_record(bytes, frame::salted_place(header->salt, place), room);
    if (!change) {
      if (done >= header->synced_bytes) return;  // Only what was synced can be damaged.
      if (bytes.size() < size && is_earlier_length(done + bytes.size(), *header)) return;
      fail<format_error>("the filter is damaged in record ", place, " of its log");
    }
    try {
      apply(*change);
    } catch (const std::logic_error& refusal) {
      fail<format_error>("the filter refuses record ", place, " of its log: ", refusal.what());
    }
    log.skip(size);
    done += size;
  }
}

}  // namespace bloomery
