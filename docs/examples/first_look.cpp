// The README's example: a filter that grows, deletes and is saved.
#include <iostream>
#include <string>

#include <bloomery/bloomery.hpp>

int main() {
  using url_filter = bloomery::compact_filter<std::string>;
  url_filter seen(1'000, 0.001);  // Room for 1,000 keys to begin with; 0.1% false positives.
  for (int page = 0; page < 100'000; ++page) {
    seen.insert("https://example.com/" + std::to_string(page));  // It grows as needed.
  }
  seen.erase("https://example.com/7");
  bloomery::save(seen, "seen.bloom");  // Atomic and checksummed.

  const auto again = bloomery::load<url_filter>("seen.bloom");
  std::cout << again.may_contain("https://example.com/7") << ' '    // 0
            << again.may_contain("https://example.com/8") << '\n';  // 1
}
