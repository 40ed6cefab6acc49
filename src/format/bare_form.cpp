// Encodes and decodes the header of a bare form (see bare.hpp). Its first 32 bits are, from the
// lowest:
//
//   2 bits    the `bare_kind`
//   7 bits    the kind's parameter: a static filter's bits per slot, or a blocked filter's blocks
//             per key
//   1 bit     set if the seed has `key_form::earlier`
//   1 bit     set if the seed is not 0
//   21 bits   a checksum of the hasher, the key encoding and the seed
//
// A blocked filter's header has 32 more bits, for its `geometry::regions`.
#include "bloomery/detail/file/bare_form.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

/// `ribbon` is a static filter. A blocked filter's block has eight *lanes* of 64 cells each, or of
/// 16 cells each in `narrow_blocks`.
enum class bare_kind : std::uint32_t { ribbon = 1, blocks = 2, narrow_blocks = 3 };
constexpr std::uint32_t narrow_lane_cells = 16;

constexpr std::uint32_t bare_kind_mask = 0x3;
constexpr unsigned parameter_shift = 2;
constexpr std::uint32_t parameter_mask = 0x7f;
constexpr std::uint32_t earlier_form_flag = 1 << 9;
constexpr std::uint32_t seeded_flag = 1 << 10;
constexpr std::uint32_t identity_checksum_mask = ~std::uint32_t{0} << 11;

bare_kind bare_kind_of(std::uint32_t header) noexcept { return bare_kind{header & bare_kind_mask}; }

std::uint32_t parameter_of(std::uint32_t header) noexcept {
  return header >> parameter_shift & parameter_mask;
}

word identity_checksum(const hash_identity& hashing) {
  const word hasher = xxh3(std::as_bytes(std::span(hashing.hasher)), hashing.fingerprint);
  return xxh3(std::as_bytes(std::span(hashing.key_encoding)), hasher);
}

/// Returns the header's two flags and its checksum, with zeros for the kind and the parameter.
std::uint32_t hashing_bits(identity_checksums::by_key_form checksums, seed salt) noexcept {
  const bool earlier = salt.form == key_form::earlier;
  const word checksum = mix(earlier ? checksums.earlier : checksums.portable, salt).value;
  return (static_cast<std::uint32_t>(checksum) & identity_checksum_mask) |
         (earlier ? earlier_form_flag : 0) | (salt.value != 0 ? seeded_flag : 0);
}

std::uint32_t bare_header(bare_kind kind, std::uint32_t parameter,
                          const identity_checksums& identity, seed salt) noexcept {
  return hashing_bits(identity.current, salt) | parameter << parameter_shift |
         static_cast<std::uint32_t>(kind);
}

std::vector<std::byte> concatenate(std::span<const std::uint32_t> header,
                                   std::span<const std::byte> cells) {
  std::vector<std::byte> result(header.size_bytes() + cells.size());
  std::ranges::copy(cells, std::ranges::copy(std::as_bytes(header), result.begin()).out);
  return result;
}

}  // namespace

identity_checksums::identity_checksums(const hash_identity& hashing) {
  const hash_identity earlier = hashing.earlier != nullptr ? hashing.earlier() : hashing;
  current = {identity_checksum(hashing), identity_checksum(earlier)};
  release_1_2 = {identity_checksum(without_standard_hash(hashing)),
                 identity_checksum(without_standard_hash(earlier))};
}

std::vector<std::byte> write_bare_form(const identity_checksums& identity, seed salt,
                                       const ribbon& core) {
  const std::uint32_t slot_bits = core.bytes().empty() ? 0 : core.slot_bits();
  return concatenate(std::array{bare_header(bare_kind::ribbon, slot_bits, identity, salt)},
                     core.bytes());
}

std::vector<std::byte> write_bare_form(const identity_checksums& identity, seed salt,
                                       const geometry& shape, std::span<const word> words) {
  const bare_kind kind =
      shape.lane_cells == narrow_lane_cells ? bare_kind::narrow_blocks : bare_kind::blocks;
  const std::uint32_t blocks_per_key = shape.probes / layout::blocked::lanes;
  const std::uint32_t regions = words.empty() ? 0 : shape.regions;
  return concatenate(std::array{bare_header(kind, blocks_per_key, identity, salt), regions},
                     std::as_bytes(words));
}

bare_reader::bare_reader(std::span<const std::byte> bytes, const identity_checksums& identity,
                         seed salt)
    : header_(field_reader(bytes).take<std::uint32_t>()),
      body_(bytes.subspan(sizeof header_)),
      seed_{salt.value, (header_ & earlier_form_flag) != 0 ? key_form::earlier : key_form::unset} {
  const auto matches = [this](identity_checksums::by_key_form checksums) {
    constexpr std::uint32_t mask = earlier_form_flag | seeded_flag | identity_checksum_mask;
    return (header_ & mask) == hashing_bits(checksums, seed_);
  };
  if (matches(identity.current) || matches(identity.release_1_2)) return;
  fail<format_error>("the bytes are not the bare form of a filter with this key type and hasher, ",
                     "and the seed ", seed_.value);
}

ribbon bare_reader::core(std::type_identity<ribbon> /*type*/) const {
  if (bare_kind_of(header_) != bare_kind::ribbon) {
    fail<format_error>("the bytes are not the bare form of a static filter");
  }
  const unsigned slot_bits = parameter_of(header_);
  if (!body_.empty()) return {body_, slot_bits};
  if (slot_bits != 0) fail<format_error>("the bare form of a static filter ends after its header");
  return {};  // A filter without keys.
}

bare_blocked_core bare_reader::core(std::type_identity<bare_blocked_core> /*type*/) const {
  using layout::blocked;
  const bare_kind kind = bare_kind_of(header_);
  if (kind != bare_kind::blocks && kind != bare_kind::narrow_blocks) {
    fail<format_error>("the bytes are not the bare form of a blocked filter");
  }
  field_reader fields(body_);
  const auto regions = fields.take<std::uint32_t>();
  const std::uint64_t cell_bytes = fields.rest().size();
  if (regions == 0 && cell_bytes == 0) return {};  // An unallocated filter.
  const geometry shape{cell_bytes * 8, parameter_of(header_) * blocked::lanes, regions,
                       kind == bare_kind::blocks ? word_bits : narrow_lane_cells};
  const std::uint64_t block_bytes = shape.lane_cells * blocked::lanes / 8;
  // Whole blocks in equal regions keep every probe within the bytes.
  if (regions == 0 || cell_bytes == 0 || shape.probes == 0 ||
      cell_bytes % (regions * block_bytes) != 0 ||
      !std::in_range<std::uint32_t>(cell_bytes / block_bytes)) {
    fail<format_error>("a blocked filter of ", regions, " regions and ", shape.probes,
                       " probes cannot have ", cell_bytes, " bytes of cells");
  }
  return {fields.rest(), blocked(shape)};
}

}  // namespace bloomery::detail
