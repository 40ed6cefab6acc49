// Length-checked reads of a serialized Guava or Parquet filter.
#include "reader.hpp"

#include <optional>

namespace bloomery::detail::interop {

void reader::read_bytes(std::span<std::byte> destination) {
  const std::size_t count = source_->read(destination);
  position_ += count;
  if (count != destination.size()) reject("it is cut short after ", position_, " bytes");
}

storage::owned<> reader::read_words(std::uint64_t count, extent part) {
  const std::uint64_t end = position_ + count * sizeof(word);
  const std::optional<std::uint64_t> size = source_->size_bytes;
  if (size && (*size < end || (*size > end && part == extent::whole))) {
    reject("it is ", *size < end ? "cut short" : "too long", ", with ", *size,
           " bytes where its header asks for ", end);
  }
  return storage::owned<>::filled(count * word_bits, size.has_value(), [&](std::span<word> piece) {
    read_bytes(std::as_writable_bytes(piece));
  });
}

}  // namespace bloomery::detail::interop
