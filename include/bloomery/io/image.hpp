// A filter's stored form as a run of bytes: what a file holds and what an archive carries.
//
//   offset  bytes  field
//        0      8  magic: 89 'B' 'L' 'O' 'O' 'M' 0d 0a
//        8      4  format version
//       12      4  D, the bytes of the descriptor
//       16      4  S, the number of slices
//       20      4  zero
//       24      8  checksum of the index
//       32      8  checksum of the 32 bytes above
//       40         index: the descriptor, S checksums of words, zeros up to a multiple of 64
//                  for each slice: its words, zeros up to a multiple of 64
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/core/descriptor.hpp"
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

/// The bytes of the image of a filter with this descriptor.
[[nodiscard]] std::uint64_t image_size(const descriptor& description);

void write_image(const descriptor& description, std::span<const std::span<const word>> slices,
                 const byte_sink& sink);

/// The one parser of images. Every member throws `format_error` for what is damaged.
class image_reader {
 public:
  /// Reads and checks the header.
  explicit image_reader(byte_source source);

  [[nodiscard]] const descriptor& description() const noexcept { return description_; }

  /// Reads and checks a slice. They come in order, from 0.
  template <writable_storage Storage>
  [[nodiscard]] Storage read_slice(std::size_t index) {
    const std::uint64_t bit_count = description_.slices[index].shape.cells * description_.cell_bits;
    Storage cells = Storage::filled(bit_count, source_.size_bytes.has_value(),
                                    [&](std::span<word> piece) { read_words(index, piece); });
    finish_slice(index, cells.words());
    return cells;
  }

  /// Finds a slice in place in `image`, the bytes that the source reads. Without `verify` it takes
  /// constant time, and the words may be damaged.
  [[nodiscard]] std::span<const word> find_slice(std::size_t index,
                                                 std::span<const std::byte> image,
                                                 bool verify) const;

 private:
  void read_exactly(std::span<std::byte> into);
  [[nodiscard]] std::vector<std::byte> read_index(std::uint64_t size_bytes);
  void read_words(std::size_t index, std::span<word> piece);
  void finish_slice(std::size_t index, std::span<const word> words);
  void check_last_word(std::size_t index, word last) const;
  void check_words(std::size_t index, std::span<const word> words) const;

  byte_source source_;
  std::uint64_t position_ = 0;
  descriptor description_;
  std::vector<std::uint64_t> checksums_;
  std::vector<std::uint64_t> offsets_;  ///< Where each slice begins, and then where the image ends.
};

}  // namespace bloomery
