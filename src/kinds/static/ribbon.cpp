// Parses the layers of a ribbon filter, and has the lookups that are not inlined. layer.hpp defines
// the terms.
#include "bloomery/detail/static/ribbon.hpp"

#include "bloomery/detail/fixed/prefetching.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace ribbons {
namespace {

/// Returns true if the active kernel allows `kernel::sum_of_columns`.
bool has_vector_kernel() noexcept {
  return kernel::active_cpu.load(std::memory_order_relaxed) != kernel::cpu::portable;
}

/// Parses the layer at the front of `rest`, and removes its bytes from `rest`. Returns `no_layer`
/// if `rest` does not start with a whole layer.
inline layer take_layer(std::span<const std::byte>& rest, unsigned slot_bits) noexcept {
  if (rest.size() < sizeof(group_count)) return no_layer;
  const std::uint64_t groups = load_unaligned<group_count>(rest.data(), 0);
  if (groups < min_groups || layer_bytes(groups, slot_bits) > rest.size()) return no_layer;
  layer result{.groups = &rest[sizeof(group_count)],
               .thresholds = threshold_bumping_none,
               .band_count = groups - 1,
               .group_bytes = slot_bits * sizeof(column)};
  if (groups != min_groups) result.thresholds = result.groups + groups * result.group_bytes;
  rest = rest.subspan(layer_bytes(groups, slot_bits));
  return result;
}

}  // namespace
}  // namespace ribbons

ribbon::ribbon(std::span<const std::byte> layers, unsigned slot_bits)
    : bytes_(layers), slot_bits_(slot_bits) {
  if (slot_bits == 0 || slot_bits > word_bits) {
    fail<format_error>("a slot cannot have ", slot_bits, " bits");
  }
  slot_mask_ = ~word{0} >> (word_bits - slot_bits);
  first_layer_ = ribbons::take_layer(layers, slot_bits);
  while (!layers.empty()) {
    if (ribbons::take_layer(layers, slot_bits).band_count != 0) continue;
    fail<format_error>("the last ", layers.size(),
                       " bytes are not a whole layer of a static filter");
  }

  if (first_layer_.band_count == 0 || slot_bits > kernel::vector_columns ||
      !ribbons::has_vector_kernel()) {
    return;
  }
  // The inlined lookup loads a whole vector from the start of a group, although a group may be
  // shorter than a vector. That load has to stay within the bytes even for the last group.
  const std::byte* const last_group =
      first_layer_.groups + first_layer_.band_count * first_layer_.group_bytes;
  const auto readable_bytes = static_cast<std::size_t>(bytes_.data() + bytes_.size() - last_group);
  if (readable_bytes >= kernel::vector_columns * sizeof(ribbons::column)) {
    fast_layer_ = first_layer_;
  }
}

[[gnu::noinline]] bool ribbon::contains_in_any_layer(digest hashed) const noexcept {
  using namespace ribbons;
  std::span<const std::byte> rest = bytes_;
  for (std::uint64_t next_layer = 1;; hashed = rehash_for_layer(next_layer++, hashed)) {
    const layer current = take_layer(rest, slot_bits_);
    // Either the filter is empty, or damage has made its last layer bump a key. In that case "may
    // be present" is the safe answer.
    if (current.band_count == 0) return !bytes_.empty();
    const equation key(hashed, current.band_count);
    if (current.bumps(key)) continue;

    const std::byte* const band = current.band_of(key);
    // The last vector load of a group ends where the group ends, so the first starts
    // `padding_columns` before the group. No load then reads past the band, which suits even the
    // smallest filter at 1%, where no bytes follow the last group.
    const unsigned padding_columns = -slot_bits_ % kernel::vector_columns;
    word retrieved = 0;
    if (has_vector_kernel() &&
        static_cast<std::size_t>(band - bytes_.data()) >= padding_columns * sizeof(column)) {
      for (unsigned bit = 0; bit < slot_bits_; bit += kernel::vector_columns) {
        const std::byte* const columns =
            band - padding_columns * sizeof(column) + bit * sizeof(column);
        retrieved |= kernel::sum_of_columns(columns, columns + current.group_bytes, hashed.value)
                     << bit;
      }
      retrieved >>= padding_columns;
    } else {
      retrieved = xor_of_slots(band, slot_bits_, hashed.value);
    }
    return ((retrieved ^ key.fingerprint()) & slot_mask_) == 0;
  }
}

[[gnu::flatten]] void ribbon::contains(std::span<const digest> digests, bool* answers) const {
  kernel::choose_cpu();
  // Parsed again, because `fast_layer_` depends on the kernel, which may have changed.
  const ribbon reparsed(bytes_, slot_bits_);
  prefetching(reparsed, digests, answers, [&](digest hashed) { return reparsed.contains(hashed); });
}

void ribbon::prefetch(digest hashed) const noexcept {
  if (first_layer_.band_count == 0) return;
  const std::byte* const band = first_layer_.band_of({hashed, first_layer_.band_count});
  // With slots of 7 bits, the second vector load reads one column past the band.
  const std::uint64_t last_byte = 2 * first_layer_.group_bytes + sizeof(ribbons::column) - 1;
  // Prefetches into the L2 cache, which can have many more misses in flight than L1.
  __builtin_prefetch(band, 0, 2);
  __builtin_prefetch(band + last_byte, 0, 2);
  for (std::uint64_t offset = cache_line_bytes; offset < last_byte; offset += cache_line_bytes) {
    __builtin_prefetch(band + offset, 0, 2);
    asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
  }
}

}  // namespace bloomery::detail
