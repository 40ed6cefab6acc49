// The concept of a filter that can be saved, loaded, mapped and archived.
#pragma once

namespace bloomery {

/// Specialise this to true for a filter type and its view, to make them work with files and
/// archives. It is an opt-in and not a test of members, so that Boost.Serialization can evaluate it
/// for any type, even an incomplete one.
template <class Filter>
inline constexpr bool enable_stored_filter = false;

/// A filter in this process's memory, or a view of one. It has `storage_type`, `view_type`,
/// `describe`, `slice_words` and `restore`, as `basic_filter` does.
template <class F>
concept stored_filter = enable_stored_filter<F>;

}  // namespace bloomery
