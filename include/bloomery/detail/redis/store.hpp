// A named filter on its servers, whatever its type. It sees only digests and descriptors.
//
// Failures of the servers or the network throw `std::system_error` with a `redis::errc`. A name
// that holds something damaged or foreign throws `format_error`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/compact_filter.hpp"
#include "bloomery/descriptor.hpp"
#include "bloomery/detail/log/record.hpp"
#include "bloomery/redis/address.hpp"
#include "bloomery/slice.hpp"

namespace bloomery::redis {

/// What the filter of this name is, read without its cells: the slices' loads are those that they
/// were made with. Throws `errc::not_found`. Safe on any thread.
[[nodiscard]] descriptor read_descriptor(const address& where);

/// Shards that no filter names, because their client died. Finding them scans all keys.
enum class strays : bool { left, swept };

/// Deletes the filter; false if there was none. Those who have it open get `errc::lost`. A drop
/// that failed midway can be repeated. Safe on any thread.
bool drop(const address& where, strays fate = strays::left);

/// Has Redis delete the filter, with all that it grows, after `lifetime`; or never, if that is
/// `std::nullopt`. False if there is no such filter. Safe on any thread.
bool expire(const address& where, std::optional<std::chrono::milliseconds> lifetime);

/// What `create` does about a filter that has the name already.
enum class if_taken {
  /// Opens it. Throws `format_error` if it is of another type, and `std::invalid_argument` if it
  /// was made with other arguments.
  open,
  /// Throws `errc::exists`.
  refuse,
  /// Puts the new filter in its place.
  replace,
};

}  // namespace bloomery::redis

namespace bloomery::detail {

/// How full one slice is.
struct slice_fill : occupancy_stats {
  geometry shape{};
  std::uint64_t shards = 0;
};

/// A layout and a cell as plain functions, so that `store` need not be a template.
struct layout_functions {
  /// Appends the digest's cells.
  void (*locate)(const geometry& shape, digest hashed, std::vector<std::uint64_t>& cells);
  void (*check_stored)(const geometry& shape);
  double (*error_rate)(const geometry& shape, double keys);
  planner plan;

  /// Those of a descriptor's layout and cell. Throws `format_error` if they are not built in.
  [[nodiscard]] static layout_functions of(const descriptor& made);

  template <layout_policy Layout, cell_policy Cell>
  [[nodiscard]] static layout_functions of() noexcept {
    const auto append = [](const geometry& shape, digest hashed, std::vector<std::uint64_t>& out) {
      Layout(shape).probe(hashed, [&out](std::uint64_t cell) {
        out.push_back(cell);
        return true;
      });
    };
    return {append, slice<Layout, Cell>::check_stored, Layout::error_rate, Layout::plan};
  }
};

/// Those of a filter's type. A compact filter has none.
template <class Filter>
[[nodiscard]] layout_functions layout_of() noexcept {
  if constexpr (requires { typename Filter::layout_type; }) {
    return layout_functions::of<typename Filter::layout_type, typename Filter::cell_type>();
  }
  return {};
}

using compact_copy = compact_filter<digest, prehashed>;

/// Any member may be called from any thread; calls take turns.
class store {
 public:
  using batch = std::span<const digest>;

  /// Opens the filter, which must have the type that `wanted` describes.
  [[nodiscard]] static std::shared_ptr<store> open(const redis::address& where,
                                                   const layout_functions& layout,
                                                   const descriptor& wanted);

  /// Makes the filter `wanted`, with the given `slice_words` or with no keys. No other client sees
  /// it before it is whole. `expires_in` is as for `expire`, if this call makes it.
  static std::shared_ptr<store> create(const redis::address& where, const layout_functions& layout,
                                       const descriptor& wanted, redis::if_taken taken,
                                       std::optional<std::chrono::milliseconds> expires_in,
                                       std::span<const std::span<const word>> words = {});

  virtual ~store() = default;

  /// One answer for each digest.
  virtual void contains(batch digests, bool* answers) = 0;
  [[nodiscard]] virtual bool contains_one(digest hashed) { return count(hashed) != 0; }
  /// Inserts or erases any number of digests. `answers` may be null.
  virtual void change(const log_record& wanted, bool* answers) = 0;
  [[nodiscard]] virtual std::uint64_t count(digest hashed) = 0;

  /// Puts an empty filter in this one's place, for every client.
  virtual void clear() = 0;

  /// For the thread that has just opened it.
  [[nodiscard]] virtual seed hash_seed() const noexcept = 0;
  [[nodiscard]] virtual std::uint64_t size_bytes() = 0;

  /// The filter as it is now, loads included. It checks that every shard is there.
  [[nodiscard]] virtual descriptor describe() = 0;

  /// Oldest slice first. A compact filter has one, with only the estimates.
  [[nodiscard]] virtual std::vector<slice_fill> fill() = 0;

  /// Gives zeroed words for a slice of so many bits. It is asked for slices 0, 1, ... in turn, and
  /// for slice 0 again if the filter is replaced meanwhile.
  using word_source = std::function<std::span<word>(std::size_t index, std::uint64_t bit_count)>;

  /// Copies every slice into words from `room`, and returns the descriptor that goes with them.
  [[nodiscard]] virtual descriptor read_cells(const word_source& room) = 0;

  /// Passes this client's copy of a compact filter, as fresh as a lookup has it. Others have none.
  virtual void read_copy(const std::function<void(const compact_copy&)>& /*use*/) {}
};

}  // namespace bloomery::detail
