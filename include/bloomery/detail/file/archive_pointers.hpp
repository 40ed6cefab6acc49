// Object tracking for filters that a Boost archive stores through `std::shared_ptr`. Each distinct
// filter gets a number, so that pointers to one filter load as pointers to one filter.
#pragma once

#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <typeindex>
#include <vector>

namespace bloomery::detail {

/// The filters of one type that an archive has saved or loaded so far, numbered from 1.
struct tracked_filters {
  /// Filter n is at index n - 1. Owning the filters keeps their addresses from being reused.
  std::vector<std::shared_ptr<void>> filters;
  std::map<const void*, std::uint64_t> number_by_address;  ///< Used only in saving.
};

/// Set in a filter's stored number if the numbering covers the whole archive. Releases up to 1.2
/// did not set this flag, and each shared library with hidden symbols had a numbering of its own.
inline constexpr std::uint64_t archive_wide_flag = std::uint64_t{1} << 63;

/// Returns the `tracked_filters` for `Filter`, which live in `archive` as a Boost helper object.
/// With `archive_wide` false, returns those of the calling shared library, for older archives.
template <class Filter, class Archive>
tracked_filters& tracked_filters_of(Archive& archive, bool archive_wide) {
  static char per_library_key = 0;
  if (!archive_wide) return archive.template get_helper<tracked_filters>(&per_library_key);
  // Boost only compares helper keys. A constant, unlike an address, is the same in every library.
  const auto archive_wide_key = std::bit_cast<void*>(std::uintptr_t{0xb100'3e87'b100'3e87});
  return archive.template get_helper<std::map<std::type_index, tracked_filters>>(
      archive_wide_key)[typeid(Filter)];
}

}  // namespace bloomery::detail
