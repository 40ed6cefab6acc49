// Lookups in a ribbon.
#include "bloomery/detail/static/ribbon.hpp"

#include "bloomery/detail/fixed/prefetching.hpp"
#include "bloomery/detail/kernel/dispatch.hpp"
#include "bloomery/error.hpp"

namespace bloomery::detail {
namespace ribbons {
namespace {

bool has_vectors() noexcept {
  return kernel::cpu_at_hand.load(std::memory_order_relaxed) != kernel::cpu::portable;
}

/// Takes a layer off the front of `rest`, or gives `no_layer` if there is no whole one.
inline layer take_layer(std::span<const std::byte>& rest, unsigned slot_bits) noexcept {
  if (rest.size() < sizeof(group_count)) return no_layer;
  const std::uint64_t groups = number_at<group_count>(rest.data(), 0);
  if (groups < fewest_groups || layer_bytes(groups, slot_bits) > rest.size()) return no_layer;
  layer taken{&rest[sizeof(group_count)], bumps_none, groups - 1, slot_bits * sizeof(column)};
  if (groups != fewest_groups) taken.thresholds = taken.groups + groups * taken.group_bytes;
  rest = rest.subspan(layer_bytes(groups, slot_bits));
  return taken;
}

}  // namespace
}  // namespace ribbons

ribbon::ribbon(std::span<const std::byte> layers, unsigned slot_bits)
    : bytes_(layers), slot_bits_(slot_bits) {
  if (slot_bits == 0 || slot_bits > word_bits) {
    fail<format_error>("a slot cannot have ", slot_bits, " bits");
  }
  slot_mask_ = ~word{0} >> (word_bits - slot_bits);
  first_ = ribbons::take_layer(layers, slot_bits);
  while (!layers.empty()) {
    if (ribbons::take_layer(layers, slot_bits).starts != 0) continue;
    fail<format_error>("the last ", layers.size(), " bytes are no whole layer of a static filter");
  }
  if (first_.starts == 0 || slot_bits > kernel::vector_columns || !ribbons::has_vectors()) return;
  // The inlined probe reads a whole vector from the start of a group.
  const std::byte* const last_group = first_.groups + first_.starts * first_.group_bytes;
  const auto room = static_cast<std::size_t>(bytes_.data() + bytes_.size() - last_group);
  if (room >= kernel::vector_columns * sizeof(ribbons::column)) inlined_ = first_;
}

[[gnu::noinline]] bool ribbon::contains_in_any_layer(digest hashed) const noexcept {
  using namespace ribbons;
  std::span<const std::byte> rest = bytes_;
  for (std::uint64_t next = 1;; hashed = bumped_to(next++, hashed)) {
    const layer own = take_layer(rest, slot_bits_);
    if (own.starts == 0) return !bytes_.empty();  // Only damage bumps a key to nowhere.
    const equation asked(hashed, own.starts);
    if (own.bumps(asked)) continue;
    const std::byte* const groups = own.groups_of(asked);
    // Here the vectors end with the group, so that they serve even the smallest filter at 1%.
    const unsigned extra = -slot_bits_ % kernel::vector_columns;
    word sum = 0;
    if (has_vectors() &&
        static_cast<std::size_t>(groups - bytes_.data()) >= extra * sizeof(column)) {
      for (unsigned bit = 0; bit < slot_bits_; bit += kernel::vector_columns) {
        const std::byte* const first = groups - extra * sizeof(column) + bit * sizeof(column);
        sum |= kernel::sum_of_columns(first, first + own.group_bytes, hashed.value) << bit;
      }
      sum >>= extra;
    } else {
      sum = sum_of_slots(groups, slot_bits_, hashed.value);
    }
    return ((sum ^ asked.fingerprint()) & slot_mask_) == 0;
  }
}

[[gnu::flatten]] void ribbon::contains(std::span<const digest> digests, bool* answers) const {
  kernel::choose_cpu();
  const ribbon now(bytes_, slot_bits_);  // For the kernel that is in use.
  prefetching(now, digests, answers, [&](digest hashed) { return now.contains(hashed); });
}

void ribbon::prefetch(digest hashed) const noexcept {
  if (first_.starts == 0) return;
  const std::byte* const groups = first_.groups_of({hashed, first_.starts});
  const std::uint64_t last = 2 * first_.group_bytes + sizeof(ribbons::column) - 1;
  // Into the second level, which can wait for many more lines at once than the first.
  __builtin_prefetch(groups, 0, 2);
  __builtin_prefetch(groups + last, 0, 2);
  for (std::uint64_t at = cache_line_bytes; at < last; at += cache_line_bytes) {
    __builtin_prefetch(groups + at, 0, 2);
    asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
  }
}

}  // namespace bloomery::detail
