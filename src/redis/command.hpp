// One command for a server: its arguments, its cluster slot, and whether it may be sent twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace bloomery::redis {

inline constexpr std::size_t slot_count = 16384;

/// What to do when a command was sent and no reply came.
enum class in_doubt { resend, fail };

/// Arguments are counted bytes, so nothing in a key or value can be taken for syntax.
class command {
 public:
  /// A command without a key, which is sent to a chosen server.
  explicit command(std::string_view verb) { add(verb); }

  command(std::string_view verb, std::string_view key, in_doubt doubt);

  /// Runs Lua with `key` as KEYS[1]. The source goes with every call, so no server can have
  /// forgotten it: a restart, a failover or SCRIPT FLUSH needs no handling.
  [[nodiscard]] static command script(std::string_view source, std::string_view key,
                                      in_doubt doubt);

  /// Each argument is a string or a number.
  template <class... Arguments>
  command& add(const Arguments&... arguments) {
    (add_one(arguments), ...);
    return *this;
  }

  /// Appends the bytes that go on the wire.
  void write_to(std::string& out) const;

  [[nodiscard]] std::size_t slot() const noexcept { return slot_; }
  [[nodiscard]] bool may_resend() const noexcept { return doubt_ == in_doubt::resend; }

 private:
  void add_key(std::string_view key, in_doubt doubt);
  void add_one(std::string_view argument);
  void add_one(std::uint64_t number);

  std::string arguments_;
  std::size_t count_ = 0;
  std::size_t slot_ = 0;
  in_doubt doubt_ = in_doubt::resend;
};

}  // namespace bloomery::redis
