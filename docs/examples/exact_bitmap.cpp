// 32-bit integers need no filter if there are enough of them: a bit for every value takes 512 MiB
// and is never wrong. This shows both, and from how many keys on the bitmap is the smaller.
#include <cstdint>
#include <iostream>
#include <random>

#include <boost/dynamic_bitset.hpp>

#include <bloomery/bloomery.hpp>

int main() {
  constexpr std::uint64_t values = std::uint64_t{1} << 32;
  constexpr int count = 1'000'000;
  boost::dynamic_bitset<> exact(values);
  bloomery::standard_filter<std::uint32_t> filter(count, 0.01);

  std::mt19937 random(1);
  for (int done = 0; done < count; ++done) {
    const auto key = static_cast<std::uint32_t>(random());
    exact.set(key);
    filter.insert(key);
  }
  int wrong = 0;
  for (std::uint32_t key = 0; key < count; ++key)
    wrong += filter.may_contain(key) != exact[key] ? 1 : 0;
  std::cout << "bitmap: " << exact.size() / 8 << " bytes, no wrong answer\n"
            << "filter: " << filter.size_bytes() << " bytes, " << wrong << " wrong answers of "
            << count << '\n';

  for (const double rate : {0.01, 1e-4, 1e-6}) {
    // What a filter of the bitmap's size would hold. Nothing is allocated.
    const bloomery::geometry same_size{
        .cells = values, .probes = bloomery::layout::classic::plan(count, rate).probes};
    std::cout << "at " << rate << " the bitmap is smaller from "
              << bloomery::capacity_at<bloomery::layout::classic>(same_size, rate) / 1'000'000
              << " million keys on\n";
  }
}
