// Encodes and decodes a snapshot, with the code that writes and reads Bloomery's files.
#include "snapshot.hpp"

#include "bloomery/detail/prehashed.hpp"
#include "bloomery/image.hpp"

namespace bloomery::redis {

detail::compact_copy restore_copy(
    descriptor stored, const std::function<storage::owned<>(std::size_t)>& read_section) {
  stored.hashing = identity_of<detail::prehashed, digest>();
  detail::compact_copy copy = detail::compact_copy::restore(stored, read_section);
  detail::core_access::of(copy).keep_tables();
  return copy;
}

std::vector<word> encode_snapshot(descriptor description, std::vector<std::span<const word>> tables,
                                  const receipt_book& receipts) {
  const std::vector<word> last_section = receipts.encode();
  tables.emplace_back(last_section);
  ++description.sections;
  std::vector<word> image(image_size(description, tables) / sizeof(word));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(image));
  write_image(description, tables, memory_sink(bytes, bytes.size()));
  return image;
}

snapshot decode_snapshot(const descriptor& description, std::span<const word> image) {
  if (image.empty()) {
    auto settings = detail::compact_settings::of(description);
    settings.reserved = settings.first_capacity;
    snapshot empty{{settings, seed{}}};
    detail::core_access::of(empty.filter).keep_tables();
    return empty;
  }
  image_reader reader(memory_source(std::as_bytes(image)));
  const auto section = [&](std::size_t index) {
    return reader.read_slice<storage::owned<>>(index);
  };
  descriptor stored = reader.description();
  if (stored.sections == 0) detail::fail<format_error>("a snapshot has no sections");
  --stored.sections;  // The last one is not the filter's.
  snapshot decoded{restore_copy(stored, section)};
  const storage::owned<> last_section = section(stored.sections);
  decoded.receipts = receipt_book::decode(last_section.words());
  return decoded;
}

}  // namespace bloomery::redis
