#include "bloomery/redis/address.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <stdexcept>

#include <boost/algorithm/hex.hpp>

#include "bloomery/core/error.hpp"
#include "endpoint.hpp"

namespace bloomery::redis {
namespace {

constexpr std::string_view scheme = "redis://";
constexpr std::size_t nowhere = std::string_view::npos;

// Any part of a mistyped URL may be a password, so none is quoted.
[[noreturn]] void reject(std::string_view reason) {
  detail::fail<std::invalid_argument>("the URL ", reason,
                                      "; its form is redis://[[USER]:PASSWORD@]HOST:PORT/NAME");
}

template <std::unsigned_integral Number>
std::optional<Number> parse_number(std::string_view text, int base) {
  Number value = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      result += text[at];
      continue;
    }
    const std::optional<std::uint8_t> byte = parse_number<std::uint8_t>(text.substr(at + 1, 2), 16);
    at += 2;
    if (!byte || at >= text.size()) reject("has a % without two hexadecimal digits after it");
    result += static_cast<char>(*byte);
  }
  return result;
}

bool is_visible(char c) { return c > ' ' && c <= '~'; }

std::string percent_encoded(std::string_view text) {
  std::string result;
  for (const char& c : text) {
    if (is_visible(c) && std::string_view("%@?#").find(c) == nowhere) {
      result += c;
    } else {
      boost::algorithm::hex(&c, &c + 1, std::back_inserter(result += '%'));
    }
  }
  return result;
}

std::string given_or_from_environment(std::string_view given, const char* variable) {
  if (!given.empty()) return percent_decoded(given);
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

void check_duration(std::string_view field, std::chrono::milliseconds value, int least) {
  if (value.count() < least || value > std::chrono::days(1)) {
    detail::fail<std::invalid_argument>("the ", field, " must be from ", least,
                                        " ms to a day, not ", value.count(), " ms");
  }
}

}  // namespace

std::optional<endpoint> parse_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == nowhere) return std::nullopt;
  const std::optional<std::uint16_t> port = parse_number<std::uint16_t>(text.substr(colon + 1), 10);
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || *port == 0 || !std::all_of(host.begin(), host.end(), is_visible)) return {};
  return endpoint{std::string(host), *port};
}

address::address(std::string_view url, const client_options& options) : options_(options) {
  check_duration("timeout", options.timeout, 1);
  check_duration("recheck", options.recheck, 0);
  if (!url.starts_with(scheme)) reject("does not begin with redis://");
  url.remove_prefix(scheme.size());

  const std::size_t slash = url.find('/');
  if (slash == nowhere || slash + 1 == url.size()) reject("names no filter");
  const std::string_view name = url.substr(slash + 1);
  // An @ here is most likely the end of a password that has a slash in it.
  if (name.find_first_of("@?#") != nowhere) {
    reject("needs %40, %3F and %23 for @, ? and # in a name, and %2F for / in a password");
  }
  name_ = percent_decoded(name);

  std::string_view authority = url.substr(0, slash);
  std::string_view user;
  std::string_view password;
  if (const std::size_t at = authority.rfind('@'); at != nowhere) {
    const std::size_t colon = std::min(authority.find(':'), at);
    user = authority.substr(0, colon);
    if (colon != at) password = authority.substr(colon + 1, at - colon - 1);
    authority.remove_prefix(at + 1);
  }
  login_ = {given_or_from_environment(user, "BLOOMERY_REDIS_USER"),
            given_or_from_environment(password, "BLOOMERY_REDIS_PASSWORD")};

  const std::optional<endpoint> server = parse_endpoint(authority);
  // Colons outside brackets may be those of a user and password whose @ was forgotten.
  if (!server || server->host.empty() ||
      (server->host.find(':') != nowhere && !authority.starts_with('['))) {
    reject("needs a host, and a port from 1 to 65535");
  }
  server_ = *server;
}

std::string to_string(const endpoint& server) {
  const bool is_ipv6 = server.host.find(':') != nowhere;
  return detail::text(is_ipv6 ? '[' + server.host + ']' : server.host, ':', server.port);
}

std::string to_string(const address& where) {
  return detail::text(scheme, to_string(where.server()), '/', percent_encoded(where.name()));
}

}  // namespace bloomery::redis
