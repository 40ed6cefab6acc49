// Parses and prints a filter's Redis URL, and the `HOST:PORT` of a server.
#include "bloomery/redis/address.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iterator>
#include <stdexcept>
#include <utility>

#include <boost/algorithm/hex.hpp>

#include "bloomery/error.hpp"

namespace bloomery::redis {
namespace {

constexpr std::string_view plain_scheme = "redis://";
constexpr std::string_view tls_scheme = "rediss://";
constexpr std::string_view default_port_suffix = ":6379";
constexpr std::size_t npos = std::string_view::npos;

/// Throws `std::invalid_argument`. Any part of a mistyped URL may be a password, so `reason` must
/// quote none of it.
[[noreturn]] void reject_url(std::string_view reason) {
  detail::fail<std::invalid_argument>(
      "the URL ", reason, "; its form is redis[s]://[[USER:]PASSWORD@]HOST[:PORT]/NAME[?db=N]");
}

/// Returns no value unless all of `text` is one number that fits `Number`.
template <std::unsigned_integral Number>
std::optional<Number> parse_unsigned(std::string_view text, int base) {
  Number value = 0;
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
      continue;
    }
    const auto byte = parse_unsigned<std::uint8_t>(text.substr(i + 1, 2), 16);
    i += 2;
    if (!byte || i >= text.size()) reject_url("has a % without two hexadecimal digits after it");
    decoded += static_cast<char>(*byte);
  }
  return decoded;
}

bool is_visible_ascii(char c) { return c > ' ' && c <= '~'; }

/// Escapes what would be misread in a URL's path, or would not print.
std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char& c : text) {
    if (is_visible_ascii(c) && std::string_view("%@?#").find(c) == npos) {
      encoded += c;
    } else {
      encoded += '%';
      boost::algorithm::hex(&c, &c + 1, std::back_inserter(encoded));
    }
  }
  return encoded;
}

std::string environment_or_empty(const char* variable) {
  const char* const value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

/// Parses a URL's `[USER:]PASSWORD`, and takes what that leaves out from the environment.
detail::credentials parse_userinfo(std::string_view userinfo) {
  const std::string default_user = environment_or_empty("BLOOMERY_REDIS_USER");
  const std::string default_password = environment_or_empty("BLOOMERY_REDIS_PASSWORD");
  const std::size_t colon = userinfo.find(':');
  std::string_view user = userinfo.substr(0, colon);
  std::string_view password = colon == npos ? "" : userinfo.substr(colon + 1);
  // Unless the environment has the password, a single word is the password, as for redis-cli. To
  // send it as the user would leak it, since a server logs the users that fail to log in.
  if (colon == npos && default_password.empty()) std::swap(user, password);
  return {user.empty() ? default_user : percent_decode(user),
          password.empty() ? default_password : percent_decode(password)};
}

/// Parses a URL's `HOST[:PORT]`, in which an IPv6 address must have brackets.
detail::endpoint parse_host_and_port(std::string_view text) {
  const bool has_port = text.find(':') != npos && !text.ends_with(']');
  const std::optional<detail::endpoint> server =
      detail::parse_endpoint(detail::text(text, has_port ? "" : default_port_suffix));
  // A colon outside brackets may be that of a user and password whose @ was forgotten.
  if (!server || server->host.empty() ||
      (server->host.find(':') != npos && !text.starts_with('['))) {
    reject_url("needs a host, and any port must be from 1 to 65535");
  }
  return *server;
}

void check_duration_option(std::string_view name, std::chrono::milliseconds value, int min_ms) {
  if (value.count() < min_ms || value > std::chrono::days(1)) {
    detail::fail<std::invalid_argument>("the ", name, " must be from ", min_ms,
                                        " ms to a day, not ", value.count(), " ms");
  }
}

}  // namespace

address::address(std::string_view url, const client_options& options) : options_(options) {
  check_duration_option("timeout", options.timeout, 1);
  check_duration_option("recheck", options.recheck, 0);
  const bool has_tls_scheme = url.starts_with(tls_scheme);
  if (!has_tls_scheme && !url.starts_with(plain_scheme)) {
    reject_url("does not begin with redis:// or rediss://");
  }
  url.remove_prefix((has_tls_scheme ? tls_scheme : plain_scheme).size());
  options_.tls = options_.tls || has_tls_scheme;

  const std::size_t slash = url.find('/');
  const std::string_view path_and_query = slash == npos ? "" : url.substr(slash + 1);
  // An @ here is most likely the end of a password that has a slash in it.
  if (path_and_query.find_first_of("@#") != npos) {
    reject_url("needs %40 and %23 for @ and # in a name, and %2F for / in a password");
  }
  const std::size_t query_start = std::min(path_and_query.find('?'), path_and_query.size());
  if (query_start == 0) reject_url("names no filter");
  name_ = percent_decode(path_and_query.substr(0, query_start));
  apply_query(path_and_query.substr(query_start));

  const std::string_view authority = url.substr(0, slash);
  const std::size_t at_sign = authority.rfind('@');
  login_ = parse_userinfo(at_sign == npos ? "" : authority.substr(0, at_sign));
  server_ = parse_host_and_port(at_sign == npos ? authority : authority.substr(at_sign + 1));
}

void address::apply_query(std::string_view query) {
  tls_paths paths{std::string(options_.cacert), std::string(options_.cert),
                  std::string(options_.key)};
  while (!query.empty()) {  // Each setting follows a ? or an &.
    const std::string_view setting = query.substr(1, query.find('&', 1) - 1);
    query.remove_prefix(setting.size() + 1);
    const std::string_view name = setting.substr(0, setting.find('='));
    const std::string value =
        percent_decode(setting.substr(std::min(setting.size(), name.size() + 1)));
    const std::optional<std::uint32_t> number = parse_unsigned<std::uint32_t>(value, 10);
    if (name == "db" && number) {
      options_.db = *number;
    } else if (name == "wait_for_replicas" && (value == "0" || value == "1")) {
      options_.wait_for_replicas = value == "1";
    } else if (name == "scan_for_orphans" && (value == "0" || value == "1")) {
      options_.scan_for_orphans = value == "1";
    } else if (name == "cacert" && !value.empty()) {
      paths.cacert = value;
    } else if (name == "cert" && !value.empty()) {
      paths.cert = value;
    } else if (name == "key" && !value.empty()) {
      paths.key = value;
    } else {
      reject_url(
          "takes db=N, cacert=FILE, cert=FILE, key=FILE, wait_for_replicas=0 and "
          "scan_for_orphans=0 after its ?, and needs %3F for ? in a name");
    }
  }
  const bool has_paths = !paths.cacert.empty() || !paths.cert.empty() || !paths.key.empty();
  if (has_paths && !options_.tls) reject_url("needs rediss:// for cacert, cert and key");
  if (paths.cert.empty() && !paths.key.empty()) reject_url("has a key but no cert");
  paths_ = std::make_shared<const tls_paths>(std::move(paths));
  options_.cacert = paths_->cacert;
  options_.cert = paths_->cert;
  options_.key = paths_->key;
}

std::string to_string(const address& url) {
  const client_options& options = url.options();
  return detail::text(options.tls ? tls_scheme : plain_scheme, to_string(url.server()), '/',
                      percent_encode(url.name()),
                      options.db == 0 ? "" : detail::text("?db=", options.db));
}

}  // namespace bloomery::redis

namespace bloomery::detail {

std::optional<endpoint> parse_endpoint(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto port = redis::parse_unsigned<std::uint16_t>(text.substr(colon + 1), 10);
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || *port == 0 || !std::all_of(host.begin(), host.end(), redis::is_visible_ascii)) {
    return std::nullopt;
  }
  return endpoint{std::string(host), *port};
}

std::string to_string(const endpoint& server) {
  const bool is_ipv6 = server.host.find(':') != std::string::npos;
  return text(is_ipv6 ? '[' + server.host + ']' : server.host, ':', server.port);
}

std::string database_hint(const redis::address& url) {
  const std::string& name = url.name();
  const std::size_t digits = name.find_first_not_of("0123456789");
  if (url.options().db != 0 || digits == 0 || digits > 2 || name[digits] != '/') return "";
  return text("the number is a part of the filter's name, in database 0; for a database, write /",
              redis::percent_encode(name.substr(digits + 1)), "?db=", name.substr(0, digits));
}

}  // namespace bloomery::detail
