// Writing and parsing a filter's *image*: the checksummed bytes that a file or an archive holds.
//
// An image is a header with the filter's `descriptor`, followed by *sections* of 64-bit words. The
// slices of a Bloom filter come first, and then any sections that the kind defines for itself. In a
// file, a write-ahead log may follow the image. docs/formats.md has the byte layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "bloomery/bytes.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery {

/// The position of an image within data that also holds other things.
struct at_offset {
  std::uint64_t bytes;
};

/// Whether `map` and `attach` read all cells to verify their checksums. Headers are always checked,
/// and so are cells that have to be copied.
enum class verify : bool { no, yes };

/// Returns the size in bytes of the image that `write_image` would write. `sections` is the
/// filter's `slice_words()`, and is needed only if the filter has sections beyond its slices. In
/// that case, throws `std::invalid_argument` if the number of `sections` differs from the
/// descriptor's.
[[nodiscard]] std::uint64_t image_size(const descriptor& description,
                                       std::span<const std::span<const word>> sections = {});

/// Writes an image in the oldest format version that can express `description`. `sections` is the
/// filter's `slice_words()`. Throws `std::invalid_argument` if their number differs from the
/// descriptor's, and `format_error` if the descriptor is not valid.
void write_image(const descriptor& description, std::span<const std::span<const word>> sections,
                 const byte_sink& sink);

namespace detail {

/// Writes the next section of an image.
using section_sink = std::function<void(std::span<const word>)>;

/// Returns `image_size`, given only the number of words in each section beyond the slices.
[[nodiscard]] std::uint64_t image_size_from_word_counts(const descriptor& description,
                                                        std::span<const std::uint64_t> word_counts);

/// Writes the header of a format 2 image, and returns a sink for its sections, which can then be
/// produced one at a time. `sink` must outlive the result.
[[nodiscard]] section_sink begin_image(const descriptor& description, const byte_sink& sink);

/// Whether a filter must take up its `whole` source, or only the `front`, with other data after it.
enum class extent : bool { whole, front };

/// Returns the part of `bytes` from `start` on. Throws `format_error` if `start` is past the end.
[[nodiscard]] std::span<const std::byte> bytes_from(at_offset start,
                                                    std::span<const std::byte> bytes);

struct log_record;

}  // namespace detail

/// The parser that every image goes through. Sections are either copied out in order, with
/// `read_slice`, or located in mapped memory, with `find_slice`. Despite their names, both take any
/// section, and not only a slice.
///
/// Members throw `format_error` for damaged data. A reader is not thread-safe, even when `const`.
class image_reader {
 public:
  /// Reads and checks the header.
  explicit image_reader(byte_source source, detail::extent source_extent = detail::extent::whole);

  /// Returns the descriptor in the header, which does not reflect any log that follows.
  [[nodiscard]] const descriptor& description() const noexcept { return description_; }

  /// Returns whether the cells have checksums, as they do in an ordinary file and also
  /// in one with a log. They have none while processes update them in place through a shared
  /// mapping, or after the last of those processes crashed.
  [[nodiscard]] bool sealed() const noexcept { return has_cell_checksums_; }
  /// Returns whether a write-ahead log may follow the image. The answer can change to true when the
  /// last section is read or found, since only then is the image's length known.
  [[nodiscard]] bool logged() const noexcept { return log_in_header_ || log_implied_by_size_; }

  /// Copies section `index` into new storage, and verifies its checksum if `sealed()`.
  /// Throws `std::invalid_argument` unless sections are read in order, from 0.
  template <writable_storage Storage>
  [[nodiscard]] Storage read_slice(
      std::size_t index,
      const detail::allocator_of<Storage>& allocator = detail::allocator_of<Storage>());

  /// Verifies and discards all unread sections, through a buffer of 64 KiB.
  void skip_rest();

  /// Calls `apply` for each record of the write-ahead log, if there is a log. A bad record that was
  /// never synced is taken for an interrupted write, and ends the log without an error. All
  /// sections must have been read.
  void replay(const std::function<void(detail::log_record&)>& apply);

  /// Throws unless every section has been read.
  void check_all_read() const { check_count(sections_read_); }
  /// Throws unless the image has exactly `sections_used` sections.
  void check_count(std::size_t sections_used) const;

  /// Returns the words of section `index` in place. `image` must be the bytes that the source
  /// reads, aligned to 8, or `std::invalid_argument` is thrown. Without `verify_checksum`, only the
  /// last word and the padding are checked, and damage to the other words goes unnoticed.
  [[nodiscard]] std::span<const word> find_slice(std::size_t index,
                                                 std::span<const std::byte> image,
                                                 bool verify_checksum) const;

 private:
  /// Where a section's words are in the image, and their stored checksum.
  struct section {
    std::uint64_t offset;
    std::uint64_t bit_count;
    std::uint64_t checksum;

    [[nodiscard]] std::uint64_t word_count() const noexcept;
    [[nodiscard]] std::uint64_t padded_end() const noexcept;
  };

  [[nodiscard]] std::uint64_t end_of_known_sections() const noexcept;
  void check_section_exists(std::size_t index) const;
  void check_source_size() const;
  void parse_section_prefix(std::span<const std::byte> bytes) const;

  void read_exactly(std::span<std::byte> out);
  [[nodiscard]] std::vector<std::byte> read_header_body(std::uint64_t size_bytes);
  [[nodiscard]] std::uint64_t begin_section(std::size_t index);
  void read_words(std::size_t index, std::span<word> out);
  void finish_section(std::size_t index, std::uint64_t checksum);
  void check_unused_bits(std::size_t index, word last_word) const;
  void check_checksum(std::size_t index, std::uint64_t checksum) const;

  byte_source source_;
  detail::extent extent_;
  bool has_cell_checksums_ = true;
  bool log_has_salt_ = true;  ///< False for a log of release 1.2. See log_frame.hpp.
  /// The header says that there is no log, but the source has the size of a file with a log. A
  /// backup tool leaves such a copy if it reads the header just before the file is attached.
  mutable bool log_implied_by_size_ = false;
  bool log_in_header_ = false;
  std::uint64_t bytes_read_ = 0;
  descriptor description_;
  std::uint64_t header_bytes_ = 0;
  std::uint64_t header_body_checksum_ = 0;
  std::size_t section_count_ = 0;
  std::size_t sections_read_ = 0;
  /// Format 1 lists all sections in the header. Format 2 describes each in a prefix before it.
  mutable std::vector<section> known_sections_;
};

template <writable_storage Storage>
Storage image_reader::read_slice(std::size_t index,
                                 const detail::allocator_of<Storage>& allocator) {
  const std::uint64_t bit_count = begin_section(index);
  Storage cells = detail::filled<Storage>(
      bit_count, source_.size_bytes.has_value(),
      [&](std::span<word> out) { read_words(index, out); }, allocator);
  finish_section(index, detail::xxh3(std::as_bytes(cells.words())));
  return cells;
}

}  // namespace bloomery
