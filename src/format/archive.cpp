// Cuts an image into the binary segments of a Boost archive, and joins them again.
#include <algorithm>
#include <vector>

#include <boost/archive/archive_exception.hpp>
#include <boost/archive/iterators/dataflow_exception.hpp>

#include "bloomery/detail/file/archive_stream.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace {

/// A multiple of three, so that in text archives only the last segment's Base64 needs padding.
constexpr std::size_t segment_bytes = std::size_t{48} << 10;

/// Presents the segments of one image in an input archive as a stream of bytes.
class segment_reader {
 public:
  explicit segment_reader(const archive_adapter& archive) : archive_(archive) {
    archive.serialize_size(bytes_in_archive_);
    size_per_segment_ = bytes_in_archive_ == 0;
  }

  /// Throws `format_error` if the archive announced more bytes than have been read.
  void check_exhausted() const {
    if (const std::uint64_t excess = bytes_in_archive_ + buffered_.size(); excess != 0) {
      fail<format_error>("the archive is damaged: it gives its filter ", excess, " bytes too many");
    }
  }

  /// Implements `byte_source::read`.
  std::size_t read(std::span<std::byte> out) {
    std::size_t total = 0;
    while (total < out.size() && (!buffered_.empty() || read_next_segment())) {
      const std::size_t count = std::min(buffered_.size(), out.size() - total);
      std::copy_n(buffered_.begin(), count, &out[total]);
      buffered_ = buffered_.subspan(count);
      total += count;
    }
    return total;
  }

 private:
  /// Refills `buffered_`. Returns false at the end of the image.
  bool read_next_segment() {
    if (bytes_in_archive_ == 0 && size_per_segment_) archive_.serialize_size(bytes_in_archive_);
    if (bytes_in_archive_ == 0) return false;
    segment_.resize(std::min<std::uint64_t>(bytes_in_archive_, segment_bytes));
    archive_.serialize_segment(segment_);
    bytes_in_archive_ -= segment_.size();
    buffered_ = segment_;
    return true;
  }

  const archive_adapter& archive_;
  std::uint64_t bytes_in_archive_ = 0;  ///< Announced by the last size, and not yet in `segment_`.
  bool size_per_segment_ = false;       ///< The image has no total size.
  std::vector<std::byte> segment_;
  std::span<const std::byte> buffered_;  ///< The unread end of `segment_`.
};

}  // namespace

void write_to_archive(const archive_adapter& archive, std::optional<std::uint64_t> size_bytes,
                      const std::function<void(const byte_sink&)>& write) {
  std::uint64_t total_size = size_bytes.value_or(0);
  archive.serialize_size(total_size);
  std::vector<std::byte> segment;
  const auto flush_segment = [&] {
    std::uint64_t segment_size = segment.size();
    if (!size_bytes) archive.serialize_size(segment_size);
    archive.serialize_segment(segment);
    segment.clear();
  };
  write([&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const std::span<const std::byte> part =
          bytes.first(std::min(bytes.size(), segment_bytes - segment.size()));
      segment.insert(segment.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (segment.size() == segment_bytes) flush_segment();
    }
  });
  if (!segment.empty()) flush_segment();
}

void read_from_archive(const archive_adapter& archive, unsigned version,
                       const std::function<void(image_reader&)>& read) {
  // Boost 1.74 does not itself refuse a newer class version.
  if (version != archive_version) {
    fail<format_error>("the archive holds a filter of class version ", version, ", ",
                       version > archive_version ? "newer than" : "not", " the version ",
                       archive_version, " that this library reads");
  }
  try {
    segment_reader segments(archive);
    // The source reports no size. The archive's claim is unverified, and a reader that trusted it
    // would allocate that much memory before the bytes arrive.
    image_reader reader(
        {[&](std::span<std::byte> out) { return segments.read(out); }, std::nullopt});
    read(reader);
    segments.check_exhausted();
  } catch (const boost::archive::archive_exception& error) {
    fail<format_error>("the archive is damaged or cut short: ", error.what());
  } catch (const boost::archive::iterators::dataflow_exception& error) {
    fail<format_error>("the archive is damaged or cut short: ", error.what());
  }
}

}  // namespace bloomery::detail
