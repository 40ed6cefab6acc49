// The 64-bit XXH3 hash, used for string keys and for checksums. xxHash is compiled into the
// library, so users need neither its header nor its binary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace bloomery::detail {

[[nodiscard]] std::uint64_t xxh3(std::span<const std::byte> bytes,
                                 std::uint64_t seed_value = 0) noexcept;

/// Returns `xxh3` of a concatenation, without building it. Calls `next_piece` until that returns an
/// empty span.
[[nodiscard]] std::uint64_t xxh3_of_pieces(
    const std::function<std::span<const std::byte>()>& next_piece, std::uint64_t seed_value = 0);

}  // namespace bloomery::detail
