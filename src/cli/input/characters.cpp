// Converts UTF-8 to lower case through the C library's "C.UTF-8" locale.
#include "characters.hpp"

#include <array>
#include <climits>
#include <clocale>
#include <cwchar>
#include <cwctype>

namespace bloomery::cli {

std::string utf8_lower_case(std::string_view text) {
  static const locale_t utf8_locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", locale_t{});
  std::string result;
  // Most text is ASCII, which needs no switch of locale.
  for (; !text.empty() && is_ascii(text.front()); text.remove_prefix(1)) {
    result += ascii_lower_case(text.front());
  }
  if (text.empty()) return result;
  const locale_t previous_locale = ::uselocale(utf8_locale);
  while (!text.empty()) {
    std::mbstate_t state{};
    wchar_t letter = 0;
    std::array<char, MB_LEN_MAX> bytes{text.front()};
    const std::size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool valid = size != 0 && size <= text.size();
    const auto lower = static_cast<wchar_t>(std::towlower(static_cast<std::wint_t>(letter)));
    result.append(bytes.data(), valid ? std::wcrtomb(bytes.data(), lower, &state) : 1);
    text.remove_prefix(valid ? size : 1);
  }
  ::uselocale(previous_locale);
  return result;
}

}  // namespace bloomery::cli
