// Encodes commands in RESP, and computes the hash slot of a key.
#include "command.hpp"

#include <utility>

#include <boost/crc.hpp>

namespace bloomery::redis {

std::size_t hash_slot_of(std::string_view key) {
  const std::size_t tag_open = key.find('{');
  const std::size_t tag_close = key.find('}', tag_open);
  if (tag_close != std::string_view::npos && tag_close > tag_open + 1) {
    key = key.substr(tag_open + 1, tag_close - tag_open - 1);
  }
  return boost::crc<16, 0x1021, 0, 0, false, false>(key.data(), key.size()) % hash_slot_count;
}

void argument_list::write_to(std::string& out) const {
  out.append("*").append(std::to_string(count_)).append("\r\n").append(encoded_);
}

void argument_list::add_one(std::string_view argument) {
  encoded_.append("$").append(std::to_string(argument.size())).append("\r\n");
  encoded_.append(argument).append("\r\n");
  ++count_;
}

void argument_list::add_one(std::uint64_t number) { add_one(std::to_string(number)); }

void argument_list::add_one(const argument_list& list) {
  encoded_ += list.encoded_;
  count_ += list.count_;
}

command::command(std::string_view name, std::string_view key, effect side_effect)
    : command(argument_list().add(name), key, side_effect) {}

command::command(std::size_t slot, argument_list arguments)
    : arguments_(std::move(arguments)), slot_(slot), side_effect_(effect::none) {}

command::command(const argument_list& before_key, std::string_view key, effect side_effect)
    : slot_(hash_slot_of(key)), side_effect_(side_effect) {
  arguments_.add(before_key, key);
}

command command::script(std::string_view source, std::string_view key, effect side_effect) {
  constexpr std::string_view key_count = "1";
  return {argument_list().add("EVAL", source, key_count), key, side_effect};
}

}  // namespace bloomery::redis
