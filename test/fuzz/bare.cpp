// The bare forms: any bytes behind a header that fits, and a static filter of any digests.
#include "bloomery/bare.hpp"

#include <algorithm>
#include <cstring>

#include "bloomery/blocked_filter.hpp"
#include "bloomery/static_filter.hpp"
#include "fuzz.hpp"

namespace bloomery::fuzz {
namespace {

using bare_static = static_filter<std::uint64_t>;
using bare_blocked = blocked_filter<std::uint64_t>;

template <has_bare_form Filter>
void open_and_ask(std::span<const std::byte> bytes) {
  try {
    const auto view = map_bare<Filter>(bytes);
    std::vector<digest> asked{{0}, {~word{0}}};
    for (std::uint64_t number = 0; number < 200; ++number) asked.push_back(mix(number, {}));
    const boost::dynamic_bitset<> found = view.may_contain_many(asked);
    for (std::size_t at = 0; at < asked.size(); ++at) {
      require(found[at] == view.may_contain(asked[at]), "a batch answers as the loop does");
    }
  } catch (const format_error&) {
    // It is no such filter.
  }
}

/// With the header's check made right, so that a mutation reaches the code behind it.
std::vector<std::byte> with_sound_check(std::span<const std::byte> input) {
  static const std::vector<std::byte> sound = bare_bytes(bare_static());
  std::vector<std::byte> bytes(input.begin(), input.end());
  bytes[1] = (bytes[1] & std::byte{1}) | sound[1];
  std::copy_n(&sound[2], 2, &bytes[2]);
  return bytes;
}

void build_from(std::span<const std::byte> input) {
  std::vector<digest> digests(input.size() / sizeof(digest));
  if (!digests.empty()) std::memcpy(digests.data(), input.data(), digests.size() * sizeof(digest));
  const double rate = 0.9 / static_cast<double>(word{1} << input.size() % 40);
  const std::vector<std::byte> bytes = bare_bytes(bare_static(digests, rate));
  require(map_bare<bare_static>(bytes).may_contain_many(digests).all(), "every digest is found");
  std::ranges::reverse(digests);
  require(bare_bytes(bare_static(digests, rate)) == bytes, "the order makes no difference");
}

}  // namespace

void run(std::span<const std::byte> input) {
  open_and_ask<bare_static>(input);
  build_from(input);
  if (input.size() < 4) return;
  const std::vector<std::byte> bytes = with_sound_check(input);
  open_and_ask<bare_static>(bytes);
  open_and_ask<bare_blocked>(bytes);
}

}  // namespace bloomery::fuzz
