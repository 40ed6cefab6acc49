// A filter's stored form as a run of bytes: what a file holds and what an archive carries.
// docs/formats.md has the diagrams.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery {

/// Takes all of the bytes, or throws.
using byte_sink = std::function<void(std::span<const std::byte>)>;

struct byte_source {
  /// Fills the span, and returns how much of it; less than all only at the end of the data.
  std::function<std::size_t(std::span<std::byte>)> read;
  /// The bytes in all, where that is known. An image must then take up exactly these.
  std::optional<std::uint64_t> size_bytes;
};

/// The bytes of the image of a filter with this descriptor. One that has sections beside its slices
/// also needs its `slice_words`.
[[nodiscard]] std::uint64_t image_size(const descriptor& description,
                                       std::span<const std::span<const word>> words = {});

void write_image(const descriptor& description, std::span<const std::span<const word>> slices,
                 const byte_sink& sink);

namespace detail {

/// Takes the words of one section after another.
using section_sink = std::function<void(std::span<const word>)>;

/// As `image_size`, from the number of words in each section that follows the slices.
[[nodiscard]] std::uint64_t image_size_with(const descriptor& description,
                                            std::span<const std::uint64_t> section_words);

/// Writes the header of an image of format 2, and returns what writes its sections to `sink`.
[[nodiscard]] section_sink begin_image(const descriptor& description, const byte_sink& sink);

/// Whether an image takes up all of its source, or only the front.
enum class extent : bool { whole, front };

struct log_record;

}  // namespace detail

/// The one parser of images, for one thread. Every member throws `format_error` for what is
/// damaged.
class image_reader {
 public:
  /// Reads and checks the header.
  explicit image_reader(byte_source source, detail::extent part = detail::extent::whole);

  [[nodiscard]] const descriptor& description() const noexcept { return description_; }

  /// False if processes share the file's cells, or did when one died: they then have no checksum.
  [[nodiscard]] bool sealed() const noexcept { return sealed_; }
  /// Whether a log of changes may follow the sections. The description is from before those.
  /// It can turn true once the last section has been read or found.
  [[nodiscard]] bool logged() const noexcept { return announced_log_ || unannounced_log_; }

  /// Reads and checks a slice or further section. They come in order, from 0.
  template <writable_storage Storage>
  [[nodiscard]] Storage read_slice(
      std::size_t index,
      const detail::allocator_of<Storage>& allocator = detail::allocator_of<Storage>());

  /// Checks the sections that have not been read, in little memory.
  void skip_rest();

  /// After the last section, passes `apply` each record of the log, up to any that a crash tore.
  void replay(const std::function<void(detail::log_record&)>& apply);

  /// Throws unless every section has been read.
  void check_all_read() const { check_count(sections_read_); }
  /// Throws unless there are just so many sections.
  void check_count(std::size_t used) const;

  /// Finds a section in place in `image`, the bytes that the source reads. Without `verify` it
  /// reads none of the words, which may then be damaged.
  [[nodiscard]] std::span<const word> find_slice(std::size_t index,
                                                 std::span<const std::byte> image,
                                                 bool verify) const;

 private:
  struct section {
    std::uint64_t first_byte;
    std::uint64_t bit_count;
    std::uint64_t checksum;

    [[nodiscard]] std::uint64_t word_count() const noexcept;
    [[nodiscard]] std::uint64_t end() const noexcept;
  };

  [[nodiscard]] std::uint64_t end_of_known() const noexcept;
  void check_exists(std::size_t index) const;
  void check_size() const;
  void add_section(std::span<const std::byte> bytes) const;

  void read_exactly(std::span<std::byte> into);
  [[nodiscard]] std::vector<std::byte> read_index(std::uint64_t size_bytes);
  [[nodiscard]] std::uint64_t begin_section(std::size_t index);
  void read_words(std::size_t index, std::span<word> piece);
  void finish_section(std::size_t index, std::uint64_t checksum);
  void check_last_word(std::size_t index, word last) const;
  void check_words(std::size_t index, std::uint64_t checksum) const;

  byte_source source_;
  detail::extent part_;
  bool sealed_ = true;
  bool salted_ = true;
  /// The header tells of no log, but the length is that of a file with one. A copier that read the
  /// header just before an attachment began leaves that.
  mutable bool unannounced_log_ = false;
  bool announced_log_ = false;
  std::uint64_t position_ = 0;
  descriptor description_;
  std::uint64_t header_bytes_ = 0;
  std::uint64_t index_checksum_ = 0;
  std::size_t section_count_ = 0;
  std::size_t sections_read_ = 0;
  /// Those that are known: format 1 tells of all in its header, and format 2 of each in its turn.
  mutable std::vector<section> sections_;
};

template <writable_storage Storage>
Storage image_reader::read_slice(std::size_t index,
                                 const detail::allocator_of<Storage>& allocator) {
  const std::uint64_t bit_count = begin_section(index);
  Storage cells = detail::filled<Storage>(
      bit_count, source_.size_bytes.has_value(),
      [&](std::span<word> piece) { read_words(index, piece); }, allocator);
  finish_section(index, detail::xxh3(std::as_bytes(cells.words())));
  return cells;
}

}  // namespace bloomery
