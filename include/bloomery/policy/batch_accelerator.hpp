// The customisation point that gives a user's own layout and cell faster batches.
#pragma once

namespace bloomery {

/// Specialise this with a static member `batch()`, which returns an object with these functions.
/// Each has to leave the same words and answers as a loop of single calls over its digests, of
/// which there are at most 1,024:
///
///     contains(const Layout&, std::span<const word>, std::span<const digest>, bool* answers)
///     insert(const Layout&, std::span<word>, std::span<const digest>, bool* answers_or_null)
///     erase, with the parameters of insert, for counting cells only
///
/// A concurrent filter calls none of them. A `cell::counter` that reaches 15 keeps its count
/// outside the words, so for that cell the library never calls `insert`, and calls `erase` only
/// while it keeps no such count.
template <class Layout, class Cell>
struct batch_accelerator {};

}  // namespace bloomery
