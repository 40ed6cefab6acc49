#include "command.hpp"

#include <array>
#include <charconv>

#include <boost/crc.hpp>

namespace bloomery::redis {
namespace {

using digit_buffer = std::array<char, 24>;

// A batch has some thirty arguments for each key, and hiredis formats each with sprintf.
void append_length(std::string& out, char type, std::size_t length) {
  digit_buffer line{type};
  char* end = std::to_chars(&line[1], &line[line.size() - 2], length).ptr;
  *end++ = '\r';
  *end++ = '\n';
  out.append(line.data(), static_cast<std::size_t>(end - line.data()));
}

/// CRC-16/XMODEM of the key, or of what stands between its first braces if that is not empty.
std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  return boost::crc<16, 0x1021, 0, 0, false, false>(key.data(), key.size()) % slot_count;
}

}  // namespace

command::command(std::string_view verb, std::string_view key, in_doubt doubt) : command(verb) {
  add_key(key, doubt);
}

command command::script(std::string_view source, std::string_view key, in_doubt doubt) {
  command result("EVAL");
  result.add(source, "1").add_key(key, doubt);
  return result;
}

void command::write_to(std::string& out) const {
  append_length(out, '*', count_);
  out += arguments_;
}

void command::add_key(std::string_view key, in_doubt doubt) {
  add_one(key);
  slot_ = slot_of(key);
  doubt_ = doubt;
}

void command::add_one(std::string_view argument) {
  append_length(arguments_, '$', argument.size());
  arguments_ += argument;
  arguments_ += '\r';
  arguments_ += '\n';
  ++count_;
}

void command::add_one(std::uint64_t number) {
  digit_buffer digits;
  const char* const end = std::to_chars(digits.data(), &digits.back(), number).ptr;
  add_one(std::string_view(digits.data(), end));
}

}  // namespace bloomery::redis
