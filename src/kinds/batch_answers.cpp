// The parts of delivering a batch's answers that need no template parameter.
#include "bloomery/detail/batch_answers.hpp"

#include <stdexcept>

#include "bloomery/detail/pack_flags.hpp"
#include "bloomery/error.hpp"
#include "bloomery/policy/storage.hpp"

namespace bloomery::detail {

// Only the last chunk of a batch is partial, so each call begins at a whole byte of the bitset.
void append_answers(boost::dynamic_bitset<>& bits, std::span<const bool> answers) {
  const std::size_t first_byte = bits.size() / 8;
  bits.resize(bits.size() + answers.size());
  const std::span<std::byte> bytes = std::as_writable_bytes(blocks_of(bits)).subspan(first_byte);
  for (std::size_t i = 0; i < answers.size(); i += 8) {
    bytes[i / 8] = static_cast<std::byte>(pack_flags(answers.subspan(i)));
  }
}

void fail_too_few_answers(std::size_t answer_count, std::size_t key_count) {
  fail<std::invalid_argument>("there is room for ", answer_count, " answers, but there are ",
                              key_count, " keys or more");
}

}  // namespace bloomery::detail
