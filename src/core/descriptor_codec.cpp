// A descriptor as bytes. One list of fields drives both directions.
#include <algorithm>
#include <concepts>
#include <utility>

#include "bloomery/core/bytes.hpp"
#include "bloomery/core/descriptor.hpp"
#include "bloomery/core/error.hpp"

namespace bloomery {
namespace {

template <class T, class Plain>
concept maybe_const = std::same_as<std::remove_const_t<T>, Plain>;

template <class Codec, detail::scalar_field T>
void transfer(Codec& codec, T& field) {
  codec.scalar(field);
}

template <class Codec, class T>
requires maybe_const<T, digest> || maybe_const<T, seed>
void transfer(Codec& codec, T& field) { codec.scalar(field.value); }

template <class Codec, maybe_const<slice_descriptor> T>
void transfer(Codec& codec, T& slice) {
  codec.all(slice.shape.cells, slice.shape.probes, slice.shape.regions, slice.shape.lane_cells,
            slice.capacity, slice.error_rate, slice.load);
}

template <class Codec, std::ranges::range T>
void transfer(Codec& codec, T& list) {
  codec.list(list);
}

template <class Codec, maybe_const<descriptor> T>
void transfer(Codec& codec, T& d) {
  codec.all(d.kind, d.cell_bits, d.layout, d.hashing.hasher, d.hashing.key_encoding,
            d.hashing.fingerprint, d.hash_seed, d.capacity, d.error_rate, d.growth.growth_factor,
            d.growth.tightening_ratio, d.growth.max_bytes, d.window.generations, d.slices,
            d.pending_erases, d.erases_since_retry);
}

struct encoder {
  std::vector<std::byte> bytes;

  template <class... Fields>
  void all(const Fields&... fields) {
    (transfer(*this, fields), ...);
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

struct decoder {
  detail::field_reader reader;

  template <class... Fields>
  void all(Fields&... fields) {
    (transfer(*this, fields), ...);
  }
  template <detail::scalar_field T>
  void scalar(T& field) {
    field = reader.take<T>();
  }
  // Grows item by item, so that a false count runs out of bytes before it costs memory.
  template <std::ranges::range List>
  void list(List& items) {
    for (auto left = reader.take<std::uint32_t>(); left != 0; --left) {
      items.push_back({});
      transfer(*this, items.back());
    }
  }
};

}  // namespace

std::vector<std::byte> encode(const descriptor& description) {
  validate(description);
  encoder codec;
  transfer(codec, description);
  return std::move(codec.bytes);
}

descriptor decode_descriptor(std::span<const std::byte> bytes) {
  decoder codec{detail::field_reader(bytes)};
  descriptor description;
  transfer(codec, description);
  if (!codec.reader.rest().empty()) {
    detail::fail<format_error>(codec.reader.rest().size(), " stray bytes follow the descriptor");
  }
  validate(description);
  return description;
}

}  // namespace bloomery
