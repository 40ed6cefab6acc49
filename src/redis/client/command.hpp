// A Redis command: its arguments encoded in RESP, its hash slot, and whether it may be retried.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace bloomery::redis {

/// Redis Cluster divides all keys among this number of hash slots.
inline constexpr std::size_t hash_slot_count = 16384;

/// Returns the key's hash slot: its CRC-16/XMODEM, modulo `hash_slot_count`. If the key has a hash
/// tag, which is non-empty text between its first `{` and the next `}`, only the tag is hashed.
[[nodiscard]] std::size_t hash_slot_of(std::string_view key);

/// ElastiCache Serverless refuses a command with more arguments.
inline constexpr std::size_t max_arguments = 3999;

/// Arguments encoded as RESP bulk strings. Those are length-prefixed, so no byte of a key or value
/// can be mistaken for protocol syntax. hiredis has an encoder too, but its `sprintf` is too slow
/// for a batch, which has about thirty arguments for each of the filter's keys.
class argument_list {
 public:
  /// Appends each argument: a string, an unsigned number, or all arguments of another list.
  template <class... Arguments>
  argument_list& add(const Arguments&... arguments) {
    (add_one(arguments), ...);
    return *this;
  }

  /// Appends the list to `out` as a RESP array, which is how a client sends one command.
  void write_to(std::string& out) const;

 private:
  void add_one(std::string_view argument);
  void add_one(std::uint64_t number);
  void add_one(const argument_list& list);

  std::string encoded_;
  std::size_t count_ = 0;
};

/// What a command does to the server's data. That decides whether the client retries the command
/// when no reply comes, and whether it waits for the replicas to acknowledge it.
enum class effect {
  /// A read, or a write that a failover may safely lose. Retried; replicas are not waited for.
  none,
  /// A write that is harmless to run twice. Retried; replicas are waited for.
  idempotent,
  /// A write that must run at most once. If it was sent and no reply comes, the call throws
  /// `errc::unknown_outcome`. Replicas are waited for.
  non_idempotent,
};

/// A command, with what `router` needs to deliver it: its hash slot and its effect.
class command {
 public:
  /// Begins the command `name key`, such as `GET k`. `add` appends any further arguments.
  command(std::string_view name, std::string_view key, effect side_effect);

  /// Makes a read that has no key, such as SCAN, for the primary that owns the hash slot `slot`.
  /// `arguments` begins with the command's name.
  command(std::size_t slot, argument_list arguments);

  /// Returns an EVAL of the Lua `source`, with `key` as KEYS[1]; `add` appends ARGV. The source is
  /// sent with every call, unlike with EVALSHA, so a restart, a failover or SCRIPT FLUSH needs no
  /// handling.
  [[nodiscard]] static command script(std::string_view source, std::string_view key,
                                      effect side_effect);

  /// Appends arguments, as `argument_list::add` does.
  template <class... Arguments>
  command& add(const Arguments&... more) {
    arguments_.add(more...);
    return *this;
  }

  [[nodiscard]] const argument_list& arguments() const noexcept { return arguments_; }
  [[nodiscard]] std::size_t slot() const noexcept { return slot_; }
  [[nodiscard]] effect side_effect() const noexcept { return side_effect_; }

 private:
  command(const argument_list& before_key, std::string_view key, effect side_effect);

  argument_list arguments_;
  std::size_t slot_;
  effect side_effect_;
};

}  // namespace bloomery::redis
