#include "bloomery/detail/bare_form.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomery/detail/fields.hpp"
#include "bloomery/detail/fixed/prefetching.hpp"

namespace bloomery::detail {
namespace {

using layout::blocked;

// From its lowest bit, a header has a `bare_kind`, the kind's number, two flags and a check.
enum class bare_kind : std::uint32_t { ribbon = 1, blocks = 2, narrow_blocks = 3 };
constexpr std::uint32_t kinds = 4;
constexpr std::uint32_t numbers = 128;
constexpr std::uint32_t earlier_flag = 1 << 9;
constexpr std::uint32_t seeded_flag = 1 << 10;
constexpr unsigned check_shift = 11;
constexpr std::uint32_t narrow_lane_cells = 16;

word checksum_of(const hash_identity& hashing) {
  const word hasher = xxh3(std::as_bytes(std::span(hashing.hasher)), hashing.fingerprint);
  return xxh3(std::as_bytes(std::span(hashing.key_encoding)), hasher);
}

/// A header less its kind and number.
std::uint32_t hashing_bits(bare_keys::checksums keys, seed salt) noexcept {
  const bool earlier = salt.form == key_form::earlier;
  const word check = mix(earlier ? keys.earlier : keys.present, salt).value;
  return static_cast<std::uint32_t>(check) >> check_shift << check_shift |
         (earlier ? earlier_flag : 0) | (salt.value != 0 ? seeded_flag : 0);
}

std::uint32_t header_of(bare_kind kind, std::uint32_t number, const bare_keys& keys,
                        seed salt) noexcept {
  return hashing_bits(keys.written, salt) | number * kinds | static_cast<std::uint32_t>(kind);
}

std::vector<std::byte> joined(std::span<const std::uint32_t> header,
                              std::span<const std::byte> cells) {
  std::vector<std::byte> all(header.size_bytes() + cells.size());
  std::ranges::copy(cells, std::ranges::copy(std::as_bytes(header), all.begin()).out);
  return all;
}

}  // namespace

bare_keys::bare_keys(const hash_identity& hashing) {
  const hash_identity earlier = hashing.earlier != nullptr ? hashing.earlier() : hashing;
  written = {checksum_of(hashing), checksum_of(earlier)};
  of_release_1_2 = {checksum_of(without_standard_hash(hashing)),
                    checksum_of(without_standard_hash(earlier))};
}

std::vector<std::byte> bare_form::write(const bare_keys& keys, seed own, const ribbon& core) {
  const std::uint32_t slot_bits = core.bytes().empty() ? 0 : core.slot_bits();
  return joined(std::array{header_of(bare_kind::ribbon, slot_bits, keys, own)}, core.bytes());
}

std::vector<std::byte> bare_form::write(const bare_keys& keys, seed own, const geometry& shape,
                                        std::span<const word> words) {
  const bare_kind kind =
      shape.lane_cells == narrow_lane_cells ? bare_kind::narrow_blocks : bare_kind::blocks;
  return joined(std::array{header_of(kind, shape.probes / blocked::lanes, keys, own),
                           words.empty() ? 0 : shape.regions},
                std::as_bytes(words));
}

bare_form::bare_form(std::span<const std::byte> bytes, const bare_keys& keys, seed given)
    : header_(field_reader(bytes).take<std::uint32_t>()), rest_(bytes.subspan(sizeof header_)) {
  salt = {given.value, (header_ & earlier_flag) != 0 ? key_form::earlier : key_form::unset};
  const auto agrees = [this](bare_keys::checksums with) {
    return (header_ ^ hashing_bits(with, salt)) < kinds * numbers;
  };
  if (agrees(keys.written) || agrees(keys.of_release_1_2)) return;
  fail<format_error>("the bytes are not the bare form of a filter with this key type and hasher, ",
                     "and the seed ", salt.value);
}

ribbon bare_form::as(std::type_identity<ribbon> /*core*/) const {
  if (bare_kind{header_ % kinds} != bare_kind::ribbon) {
    fail<format_error>("the bytes are not the bare form of a static filter");
  }
  const unsigned slot_bits = header_ / kinds % numbers;
  if (!rest_.empty()) return {rest_, slot_bits};
  if (slot_bits != 0) fail<format_error>("the bare form of a static filter ends after its header");
  return {};
}

bare_blocks bare_form::as(std::type_identity<bare_blocks> /*core*/) const {
  const bare_kind kind{header_ % kinds};
  if (kind != bare_kind::blocks && kind != bare_kind::narrow_blocks) {
    fail<format_error>("the bytes are not the bare form of a blocked filter");
  }
  field_reader fields(rest_);
  const auto regions = fields.take<std::uint32_t>();
  const std::uint64_t size = fields.rest().size();
  if (regions == 0 && size == 0) return {};
  const geometry shape{size * 8, header_ / kinds % numbers * blocked::lanes, regions,
                       kind == bare_kind::blocks ? word_bits : narrow_lane_cells};
  const std::uint64_t block_bytes = shape.lane_cells * blocked::lanes / 8;
  if (regions == 0 || size == 0 || shape.probes == 0 || size % (regions * block_bytes) != 0 ||
      !std::in_range<std::uint32_t>(size / block_bytes)) {
    fail<format_error>("a blocked filter of ", regions, " regions and ", shape.probes,
                       " probes cannot have ", size, " bytes of cells");
  }
  return {fields.rest(), blocked(shape)};
}

bool bare_blocks::contains(digest hashed) const noexcept {
  const auto all_set = [this](std::uint64_t block, word pattern) {
    const unsigned cells = probing.lane_cells;
    unsigned all = 1;
    for (unsigned lane = 0; lane < blocked::lanes; ++lane) {
      const std::uint64_t cell =
          (block * blocked::lanes + lane) * cells + blocked::cell_in_lane(pattern, lane, cells);
      all &= std::to_integer<unsigned>(bytes[cell / 8]) >> cell % 8;
    }
    return all != 0;
  };
  return !bytes.empty() && probing.probe_blocks(hashed, all_set);
}

void bare_blocks::contains(std::span<const digest> digests, bool* answers) const noexcept {
  prefetching(*this, digests, answers, [this](digest hashed) { return contains(hashed); });
}

void bare_blocks::prefetch(digest hashed) const noexcept {
  if (bytes.empty()) return;
  probing.probe_lines(hashed, [this](std::uint64_t cell) {
    __builtin_prefetch(&bytes[cell / 8], 0, 2);
    __builtin_prefetch(&bytes[(cell + blocked::lanes * probing.lane_cells - 1) / 8], 0, 2);
    asm volatile("");  // GCC deletes a loop whose only effect is to prefetch.
    return true;
  });
}

}  // namespace bloomery::detail
