// Reading the log that follows an image.
#include <algorithm>
#include <stdexcept>

#include "bloomery/detail/compact/compact_core.hpp"
#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"
#include "frame.hpp"

namespace bloomery {
namespace {

using detail::fail;

std::uint64_t marked_bytes(frame::mark which, word mark) {
  const std::uint64_t bytes = mark & frame::most_log_bytes;
  if (mark != frame::make_mark(which, bytes)) {
    fail<format_error>("the filter is damaged: the length of its log has a wrong checksum");
  }
  return bytes;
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

/// What a power cut kept from the disk is still zero there.
bool has_hole(std::span<const std::byte> bytes) {
  for (detail::field_reader fields(bytes); fields.rest().size() >= sizeof(word);) {
    if (fields.take<word>() == 0) return true;
  }
  return false;
}

}  // namespace

void image_reader::replay(const std::function<void(detail::record&)>& apply) {
  std::array<word, 2> marks{};
  if (!logged_ || source_.read(std::as_writable_bytes(std::span(marks))) != sizeof marks) return;
  const std::uint64_t synced = marked_bytes(frame::mark::synced, marks[0]);
  const std::uint64_t written = marked_bytes(frame::mark::written, marks[1]);
  const detail::cap_waiver waiver;
  log_window log(source_, written);
  std::vector<digest> room;
  for (std::uint64_t done = 0, place = 1; done < written; ++place) {
    std::span<const std::byte> bytes = log.peek(sizeof(word));
    std::size_t size = sizeof(word);
    if (bytes.size() == size) size = detail::record_bytes(detail::field_reader(bytes).take<word>());
    bytes = log.peek(size);
    std::optional<detail::record> change = detail::decode_record(bytes, place, room);
    const bool may_be_torn = done >= synced && size <= written - done;
    if (!change && may_be_torn && (bytes.size() < size || has_hole(bytes))) return;
    if (!change) fail<format_error>("the filter is damaged in record ", place, " of its log");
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
