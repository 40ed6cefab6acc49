// One command for a server: its arguments, its cluster slot, and its effect.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <boost/crc.hpp>

namespace bloomery::redis {

inline constexpr std::size_t slot_count = 16384;

/// CRC-16/XMODEM of the key, or of what stands between its first braces if that is not empty.
[[nodiscard]] inline std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  return boost::crc<16, 0x1021, 0, 0, false, false>(key.data(), key.size()) % slot_count;
}

/// ElastiCache Serverless refuses a command with more.
inline constexpr std::size_t most_arguments = 3999;

/// Arguments as they go on the wire: counted bytes, so that nothing in a key or value can be taken
/// for syntax. A batch has some thirty for each key, which is too many for the sprintf in hiredis.
class argument_list {
 public:
  /// Each is a string, a number or another list.
  template <class... Arguments>
  argument_list& add(const Arguments&... arguments) {
    (add_one(arguments), ...);
    return *this;
  }

  /// Appends the list as one command.
  void write_to(std::string& out) const {
    out.append("*").append(std::to_string(count_)).append("\r\n").append(encoded_);
  }

 private:
  void add_one(std::string_view argument) {
    encoded_.append("$").append(std::to_string(argument.size())).append("\r\n");
    encoded_.append(argument).append("\r\n");
    ++count_;
  }

  void add_one(std::uint64_t number) { add_one(std::to_string(number)); }

  void add_one(const argument_list& others) {
    encoded_ += others.encoded_;
    count_ += others.count_;
  }

  std::string encoded_;
  std::size_t count_ = 0;
};

/// What a command does to the server. A change is waited for until the replicas have it.
enum class effect {
  /// It reads, or writes only what a failover may lose. It is sent again if no reply comes.
  none,
  /// A change that is harmless twice, and so is sent again too.
  repeatable,
  /// A change that is `errc::unknown_outcome` if no reply comes.
  once,
};

/// A command on one key.
class command {
 public:
  command(std::string_view verb, std::string_view key, effect does)
      : command(argument_list().add(verb), key, does) {}

  /// A read that has no key, and goes to the owner of a slot.
  command(std::size_t slot, argument_list all)
      : arguments_(std::move(all)), slot_(slot), does_(effect::none) {}

  /// Runs Lua with `key` as KEYS[1]. The source goes with every call, so no server can have
  /// forgotten it: a restart, a failover or SCRIPT FLUSH needs no handling.
  [[nodiscard]] static command script(std::string_view source, std::string_view key, effect does) {
    return {argument_list().add("EVAL", source, "1"), key, does};
  }

  template <class... Arguments>
  command& add(const Arguments&... more) {
    arguments_.add(more...);
    return *this;
  }

  [[nodiscard]] const argument_list& arguments() const noexcept { return arguments_; }
  [[nodiscard]] std::size_t slot() const noexcept { return slot_; }
  [[nodiscard]] effect does() const noexcept { return does_; }

 private:
  command(const argument_list& before_key, std::string_view key, effect does)
      : slot_(slot_of(key)), does_(does) {
    arguments_.add(before_key, key);
  }

  argument_list arguments_;
  std::size_t slot_;
  effect does_;
};

}  // namespace bloomery::redis
