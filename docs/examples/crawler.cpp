// A crawler's set of seen URLs: fed by several threads, and resumed from its saved state.
//
//   crawler STATE PAGES    follows the links of the first PAGES pages of a made-up site
#include <atomic>
#include <filesystem>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <bloomery/bloomery.hpp>

// It needs no size in advance, and no lock.
using seen_set = bloomery::concurrent_scalable_filter<std::string>;

std::vector<std::string> links_of(int page) {
  const std::string site = "https://example.com/";
  return {site, site + std::to_string(page), site + std::to_string(page / 2)};
}

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: crawler STATE PAGES");
  const std::filesystem::path state = argv[1];
  const int pages = std::stoi(argv[2]);

  // A false positive is a page that is never fetched, so the rate is low.
  seen_set seen = exists(state) ? bloomery::load<seen_set>(state) : seen_set(1'000, 1e-9);

  std::atomic<int> next_page = 0;
  std::atomic<int> queued = 0;
  const auto crawl = [&] {
    for (int page = next_page++; page < pages; page = next_page++) {
      for (const std::string& link : links_of(page)) {
        // Two threads that meet a new link at the same moment may both queue it; never neither.
        if (seen.insert(link)) ++queued;
      }
      if (page % 10'000 == 0) bloomery::save(seen, state);  // Safe while the others insert.
    }
  };
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) worker = std::thread(crawl);
  for (std::thread& worker : workers) worker.join();

  bloomery::save(seen, state);
  std::cout << "queued " << queued << " new links\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
