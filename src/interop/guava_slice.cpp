// Reads and writes the big-endian stream of Guava's `BloomFilter.writeTo`. guava_slice.hpp has the
// byte layout.
#include "bloomery/detail/interop/guava_slice.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <boost/endian/conversion.hpp>

#include "bloomery/detail/fields.hpp"
#include "reader.hpp"

namespace bloomery::detail::interop {
namespace {

using boost::endian::endian_reverse;

/// Converts words between Java's big-endian order and the host's little-endian one. `to` may be
/// `from`.
void byte_swap_words(std::span<const word> from, std::span<word> to) noexcept {
  std::ranges::transform(from, to.begin(), [](word value) { return endian_reverse(value); });
}

}  // namespace

slice<guava_layout, cell::bit> guava_slice::create(const geometry& requested,
                                                   guava_strategy strategy) {
  const geometry shape = guava_layout::fit(requested);
  return {shape, guava_layout(shape, strategy), storage::owned<>(shape.cells)};
}

slice<guava_layout, cell::bit> guava_slice::read(const byte_source& source, extent part) {
  reader in(source, "Guava");
  const auto strategy = in.read<guava_strategy>();
  if (strategy > guava_strategy::murmur128_mitz_64) {
    in.reject("its strategy is ", static_cast<int>(strategy), ", not 0 or 1");
  }
  const auto probes = in.read<std::uint8_t>();
  if (probes == 0) in.reject("it has 0 probes");
  const std::int32_t signed_word_count = endian_reverse(in.read<std::int32_t>());
  if (signed_word_count <= 0) in.reject("it has ", signed_word_count, " words");

  const auto word_count = static_cast<std::uint64_t>(signed_word_count);
  const geometry shape = guava_layout::fit({.cells = word_count * word_bits, .probes = probes});
  storage::owned<> cells = in.read_words(word_count, part);
  byte_swap_words(cells.words(), cells.words());
  return {shape, guava_layout(shape, strategy), std::move(cells)};
}

std::vector<std::byte> guava_slice::header() const {
  std::vector<std::byte> bytes;
  append_field(bytes, layout().strategy());
  append_field(bytes, static_cast<std::uint8_t>(shape().probes));
  append_field(bytes, endian_reverse(static_cast<std::int32_t>(words().size())));
  return bytes;
}

void guava_slice::write_words(const byte_sink& sink) const {
  constexpr std::size_t buffer_words = 8192;  // 64 KiB needs few system calls, and stays in cache.
  std::vector<word> buffer;
  for (std::span<const word> rest = words(); !rest.empty(); rest = rest.subspan(buffer.size())) {
    buffer.resize(std::min(buffer_words, rest.size()));
    byte_swap_words(rest.first(buffer.size()), buffer);
    sink(std::as_bytes(std::span(buffer)));
  }
}

}  // namespace bloomery::detail::interop
