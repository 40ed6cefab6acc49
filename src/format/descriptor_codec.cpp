// Serializes and parses a descriptor, as docs/formats.md specifies. The `transfer` functions list
// the fields once for both directions: their `Codec` is either `descriptor_encoder` or
// `descriptor_decoder`.
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/fields.hpp"
#include "bloomery/error.hpp"

namespace bloomery {
namespace {

/// `T` is `const Plain` when encoding, and `Plain` when decoding.
template <class T, class Plain>
concept maybe_const = std::same_as<std::remove_const_t<T>, Plain>;

/// Writes or reads one field. Strings and vectors are lists: a 32-bit count, then the items.
template <class Codec, class T>
void transfer(Codec& codec, T& field) {
  if constexpr (detail::scalar_field<T>) {
    codec.scalar(field);
  } else if constexpr (maybe_const<T, digest> || maybe_const<T, seed>) {
    codec.scalar(field.value);
  } else if constexpr (maybe_const<T, slice_descriptor>) {
    codec.fields(field.shape.cells, field.shape.probes, field.shape.regions, field.shape.lane_cells,
                 field.capacity, field.error_rate, field.load);
  } else {
    codec.list(field);
  }
}

/// Transfers the options, slices and pending erases of a kind that `filter_kind` numbers. Format 1
/// ends with these fields. Of them, a named kind stores only the slices.
template <class Codec, maybe_const<descriptor> T>
void transfer_chain_fields(Codec& codec, T& description) {
  codec.fields(description.growth.growth_factor, description.growth.tightening_ratio,
               description.growth.max_bytes, description.window.generations, description.slices,
               description.pending_erases, description.erases_since_retry);
}

template <class Codec, maybe_const<descriptor> T>
void transfer_common_fields(Codec& codec, T& description) {
  codec.fields(description.cell_bits, description.layout, description.hashing.hasher,
               description.hashing.key_encoding, description.hashing.fingerprint,
               description.hash_seed, description.capacity, description.error_rate);
}

/// Transfers what follows the kind's name in format 2.
template <class Codec, maybe_const<descriptor> T>
void transfer_format_2_fields(Codec& codec, T& description) {
  transfer_common_fields(codec, description);
  if (description.kind == filter_kind::named) {
    codec.fields(description.slices);
  } else {
    transfer_chain_fields(codec, description);
  }
  codec.fields(description.sections, description.parameters);
}

struct descriptor_encoder {
  std::vector<std::byte> bytes;

  template <class... Fields>
  void fields(const Fields&... values) {
    (transfer(*this, values), ...);
  }
  template <detail::scalar_field T>
  void scalar(T field) {
    detail::append_field(bytes, field);
  }
  template <std::ranges::range List>
  void list(const List& items) {
    if (!std::in_range<std::uint32_t>(items.size())) {
      detail::fail<std::length_error>("a descriptor cannot list ", items.size(), " items");
    }
    scalar(static_cast<std::uint32_t>(items.size()));
    for (const auto& item : items) transfer(*this, item);
  }
};

struct descriptor_decoder {
  detail::field_reader reader;

  template <class... Fields>
  void fields(Fields&... values) {
    (transfer(*this, values), ...);
  }
  template <detail::scalar_field T>
  void scalar(T& field) {
    field = reader.take<T>();
  }
  // Appends item by item, so that a corrupt count runs out of input before it allocates much.
  template <std::ranges::range List>
  void list(List& items) {
    for (auto remaining = reader.take<std::uint32_t>(); remaining != 0; --remaining) {
      items.push_back({});
      transfer(*this, items.back());
    }
  }
};

}  // namespace

std::vector<std::byte> encode(const descriptor& description) {
  // If the key type has both a current and an earlier identity, the seed selects the one to store.
  if (description.hashing.earlier != nullptr) {
    descriptor as_stored = description;
    as_stored.hashing = detail::stored_identity(description);
    as_stored.hashing.earlier = nullptr;
    return encode(as_stored);
  }
  validate(description);
  descriptor_encoder codec;
  if (detail::min_format_version(description) == 1) {
    codec.fields(description.kind);
    transfer_common_fields(codec, description);
    transfer_chain_fields(codec, description);
  } else {
    // Format 2 has a zero where format 1 has the kind's number, and then the kind's name.
    codec.fields(filter_kind::named, detail::stored_kind(description));
    transfer_format_2_fields(codec, description);
  }
  return std::move(codec.bytes);
}

descriptor decode_descriptor(std::span<const std::byte> bytes) {
  descriptor_decoder codec{detail::field_reader(bytes)};
  descriptor description;
  codec.fields(description.kind);
  const std::uint32_t version = description.kind == filter_kind::named ? 2 : 1;
  if (version == 1) {
    transfer_common_fields(codec, description);
    transfer_chain_fields(codec, description);
  } else {
    std::string name;
    codec.fields(name);
    description = detail::descriptor_of_kind(name);
    transfer_format_2_fields(codec, description);
  }
  if (version != detail::min_format_version(description)) {
    detail::fail<format_error>("the descriptor is not one of format version ", version);
  }
  if (!codec.reader.rest().empty()) {
    detail::fail<format_error>(codec.reader.rest().size(), " stray bytes follow the descriptor");
  }
  validate(description);
  description.hash_seed.form = detail::key_form_of(description.hashing);
  return description;
}

}  // namespace bloomery
