// The run-time interface to a filter in Redis. src/redis/sharded and src/redis/logged implement it.
//
// A failure of a server or of the network throws `std::system_error` with a `redis::errc`. A name
// that holds damaged or foreign data throws `format_error`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bloomery/compact_filter.hpp"
#include "bloomery/detail/any/digest_filter.hpp"
#include "bloomery/detail/capabilities.hpp"
#include "bloomery/detail/prehashed.hpp"
#include "bloomery/detail/redis/layout_functions.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/redis/if_taken.hpp"
#include "bloomery/redis/slice_fill.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery::detail {

/// The type of the copy that each client of a compact filter keeps in its own memory.
using compact_copy = compact_filter<digest, prehashed>;

/// The calls that only a compact filter in Redis has.
class replicated_filter {
 public:
  /// Passes this client's copy to `use`, after bringing it up to date as a lookup would. Other
  /// threads' calls wait until `use` returns.
  virtual void read_copy(const std::function<void(const compact_copy&)>& use) const = 0;
  /// Inserts the digest `count` times, and returns true if it tested absent before.
  virtual bool insert_copies(digest hashed, std::uint64_t count) = 0;

 protected:
  ~replicated_filter() = default;
};

/// Any member may be called from any thread. A mutex lets one call run at a time.
class remote_filter : public digest_filter {
 public:
  [[nodiscard]] virtual bool contains_one(digest hashed) const = 0;
  /// If the kind counts, returns an upper bound on the digest's inserts less its erases. A counting
  /// Bloom filter's result stops at 15, however.
  [[nodiscard]] virtual std::uint64_t count(digest hashed) const = 0;

  /// Replaces the filter by an empty one, for every client.
  virtual void clear() = 0;

  /// Returns the seed without asking a server. It takes no lock, so it is only for the thread that
  /// has just opened the filter.
  [[nodiscard]] virtual seed hash_seed() const noexcept = 0;

  /// Returns how full each slice is, oldest first, by reading every cell. A compact filter has no
  /// slices, and returns an empty list.
  [[nodiscard]] virtual std::vector<redis::slice_fill> fill() const = 0;

  /// Returns zeroed words for the section `index`, which has `bit_count` bits.
  using section_allocator =
      std::function<std::span<word>(std::size_t index, std::uint64_t bit_count)>;

  /// Copies every section into words from `allocate`, and returns the descriptor that matches them.
  /// It asks for sections 0, 1, ... in order, and starts again at 0 if the filter is replaced.
  [[nodiscard]] virtual descriptor download(const section_allocator& allocate) const = 0;

  /// Returns null unless this is a compact filter.
  [[nodiscard]] virtual replicated_filter* replicated() noexcept = 0;

 protected:
  using digest_filter::digest_filter;
};

/// What a `remote_filter` has to know of its type, beyond the descriptor.
struct remote_type {
  std::string kind;
  capabilities can;
  layout_functions layout{};

  /// Returns the `remote_type` of the local filter type `Filter`, whose layout may be a user's own.
  template <stored_filter Filter>
  [[nodiscard]] static remote_type of(const descriptor& description) {
    remote_type type{kind_name(description), Filter::can};
    if constexpr (requires { typename Filter::layout_type; }) {
      type.layout =
          layout_functions::of<typename Filter::layout_type, typename Filter::cell_type>();
    }
    return type;
  }

  /// Returns the `remote_type` of a built-in kind, from the registry. Throws `format_error` if the
  /// kind is not built in, and `std::invalid_argument` if Redis cannot keep it.
  [[nodiscard]] static remote_type of_built_in(const descriptor& description);
};

/// Opens the filter at `where`, which must have the kind, layout and key type of `expected`.
[[nodiscard]] std::shared_ptr<remote_filter> open_remote(const redis::address& where,
                                                         const remote_type& type,
                                                         const descriptor& expected);

/// Creates the filter `description` at `where`: empty, or with the `words` of a local filter. No
/// other client sees it before it is complete. `taken` says what to do if the name is in use. If
/// this call creates the filter, Redis deletes it after `expires_in`.
std::shared_ptr<remote_filter> create_remote(const redis::address& where, const remote_type& type,
                                             const descriptor& description, redis::if_taken taken,
                                             std::optional<std::chrono::milliseconds> expires_in,
                                             std::span<const std::span<const word>> words = {});

/// Returns a local copy of `source`, which `restore(descriptor, sections)` makes from sections of
/// the type `Storage`.
template <writable_storage Storage, class Restore>
[[nodiscard]] auto download_as(const remote_filter& source, Restore restore) {
  std::vector<Storage> sections;
  const descriptor stored = source.download([&](std::size_t index, std::uint64_t bit_count) {
    sections.resize(index);
    return sections.emplace_back(bit_count).words();
  });
  return restore(stored, [&](std::size_t index) { return std::move(sections[index]); });
}

}  // namespace bloomery::detail
