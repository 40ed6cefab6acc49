// The error category that gives each `redis::errc` its message.
#include "bloomery/redis/error.hpp"

#include <string>

namespace bloomery::redis {
namespace {

class redis_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "bloomery::redis"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::unreachable:
        return "the server is unreachable";
      case errc::unknown_outcome:
        return "the change may or may not have been made";
      case errc::refused:
        return "the server refused";
      case errc::not_found:
        return "there is no such filter";
      case errc::exists:
        return "the filter exists already";
      case errc::lost:
        return "the filter's cells are lost";
    }
    return "unknown error";
  }
};

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const redis_category instance;
  return {static_cast<int>(code), instance};
}

}  // namespace bloomery::redis
