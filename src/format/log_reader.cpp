// Replays the write-ahead log that follows an image, and decides whether a bad record is a torn
// write, which ends the log, or damage, which throws. log_frame.hpp has the layout.
#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <vector>

#include "bloomery/detail/log/record.hpp"
#include "bloomery/image.hpp"
#include "log_frame.hpp"

namespace bloomery {
namespace {

using detail::fail;

struct log_header {
  std::uint64_t synced_bytes;
  std::uint64_t written_bytes;
  word salt;
};

/// Reads the log header. Returns `std::nullopt` if it is missing or was only partly written, in
/// which case the log has no records. `log_expected` tells whether the image's header says that a
/// log follows. Throws `format_error`.
std::optional<log_header> read_log_header(const byte_source& source, bool has_salt,
                                          bool log_expected) {
  std::array<word, frame::log_header_bytes / sizeof(word)> fields{};
  const std::span<std::byte> bytes =
      std::as_writable_bytes(std::span(fields))
          .first(has_salt ? frame::log_header_bytes : frame::marks_bytes);
  if (source.read(bytes) != bytes.size()) return std::nullopt;
  const auto [synced_mark, written_mark, salt] = fields;
  const log_header header{synced_mark & frame::mark_count_mask,
                          written_mark & frame::mark_count_mask, salt};
  if (synced_mark == frame::make_mark(frame::mark::synced, header.synced_bytes) &&
      written_mark == frame::make_mark(frame::mark::written, header.written_bytes)) {
    return header;
  }
  if (!log_expected) fail<format_error>("the filter is too long: what follows it is no log");
  // The writer syncs the log header before it extends the file. So if nothing follows a bad header,
  // it is a torn write, and otherwise it is damage.
  if (source.read(bytes.first(1)) == 0) return std::nullopt;
  fail<format_error>("the filter is damaged: the length of its log has a wrong checksum");
}

/// Buffers the first `size_bytes` of a source, reading 64 KiB ahead, so that each record can be
/// decoded from contiguous memory.
class record_buffer {
 public:
  record_buffer(const byte_source& source, std::uint64_t size_bytes)
      : source_(source), bytes_in_source_(size_bytes) {}

  /// Returns the next `count` bytes, or fewer at the end, without consuming them.
  std::span<const std::byte> peek(std::size_t count) {
    if (buffer_.size() - consumed_ < count && bytes_in_source_ != 0) {
      buffer_.erase(buffer_.begin(), buffer_.begin() + static_cast<std::ptrdiff_t>(consumed_));
      consumed_ = 0;
      const std::size_t requested = std::min<std::uint64_t>(bytes_in_source_, count + (1 << 16));
      buffer_.resize(buffer_.size() + requested);
      const std::size_t missing = requested - source_.read(std::span(buffer_).last(requested));
      buffer_.resize(buffer_.size() - missing);
      bytes_in_source_ = missing != 0 ? 0 : bytes_in_source_ - requested;
    }
    return std::span(buffer_).subspan(consumed_, std::min(count, buffer_.size() - consumed_));
  }

  void consume(std::size_t count) noexcept { consumed_ += count; }

 private:
  const byte_source& source_;
  std::uint64_t bytes_in_source_;
  std::vector<std::byte> buffer_;
  std::size_t consumed_ = 0;
};

/// Returns whether a record area that ends before the `synced` mark, after `area_bytes`, has a size
/// that it could have had before it grew. The file is then a valid backup: `tar` takes a file's
/// length first, and reads the marks later.
bool is_size_before_growth(std::uint64_t area_bytes, const log_header& header) {
  return area_bytes < header.synced_bytes && area_bytes % frame::log_growth_unit == 0;
}

}  // namespace

void image_reader::replay(const std::function<void(detail::log_record&)>& apply) {
  if (!logged()) return;
  const std::optional<log_header> header = read_log_header(source_, log_has_salt_, log_in_header_);
  if (!header) return;
  record_buffer records(source_, header->written_bytes);
  std::vector<digest> digest_buffer;
  std::uint64_t offset = 0;
  for (std::uint64_t sequence_number = 1; offset < header->written_bytes; ++sequence_number) {
    // A record's first word gives its size.
    std::span<const std::byte> bytes = records.peek(sizeof(word));
    std::size_t size = sizeof(word);
    if (bytes.size() == size) size = detail::record_bytes(detail::field_reader(bytes).take<word>());
    bytes = records.peek(size);
    std::optional<detail::log_record> change = detail::decode_record(
        bytes, frame::record_checksum_seed(header->salt, sequence_number), digest_buffer);
    if (!change) {
      if (offset >= header->synced_bytes) return;  // A torn write.
      if (bytes.size() < size && is_size_before_growth(offset + bytes.size(), *header)) return;
      fail<format_error>("the filter is damaged in record ", sequence_number, " of its log");
    }
    try {
      apply(*change);
    } catch (const std::logic_error& error) {
      fail<format_error>("the filter refuses record ", sequence_number,
                         " of its log: ", error.what());
    }
    records.consume(size);
    offset += size;
  }
}

}  // namespace bloomery
