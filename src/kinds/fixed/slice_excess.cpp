#include "bloomery/detail/fixed/slice_excess.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "bloomery/detail/fields.hpp"

namespace bloomery::detail {
namespace {

/// Neither a count of pending erases nor a note begins like this.
constexpr std::array<std::uint32_t, 3> mark{~0U, ~0U, ~0U};

}  // namespace

stored_excess stored_excess::of(const descriptor& stored) {
  stored_excess result{std::vector<std::vector<word>>(stored.slices.size())};
  field_reader fields(stored.parameters);
  if (stored.cell_bits == cell::counter::bits && fields.rest().size() >= sizeof mark &&
      std::memcmp(fields.rest().data(), mark.data(), sizeof mark) == 0) {
    fields.take_bytes(sizeof mark);
    for (std::vector<word>& entries : result.slices) {
      const auto count = fields.take<std::uint32_t>();
      while (entries.size() < count) entries.push_back(fields.take<word>());
    }
    if (std::ranges::all_of(result.slices, std::ranges::empty))
      fail<format_error>("the list of full counters is empty");
  }
  result.rest = fields.rest();
  return result;
}

void stored_excess::check_nothing_follows(const descriptor& stored) {
  if (stored.parameters.empty() || of(stored).rest.empty()) return;
  fail<format_error>("a ", kind_name(stored), " filter has no further parameters");
}

descriptor stored_excess::removed_from(descriptor stored) {
  const auto rest = static_cast<std::ptrdiff_t>(of(stored).rest.size());
  stored.parameters.erase(stored.parameters.begin(), stored.parameters.end() - rest);
  return stored;
}

void stored_excess::describe(descriptor& result) const {
  if (std::ranges::all_of(slices, std::ranges::empty)) return;
  for (const std::uint32_t part : mark) append_field(result.parameters, part);
  for (const std::vector<word>& entries : slices) {
    append_field(result.parameters, static_cast<std::uint32_t>(entries.size()));
    for (const word entry : entries) append_field(result.parameters, entry);
  }
}

}  // namespace bloomery::detail
