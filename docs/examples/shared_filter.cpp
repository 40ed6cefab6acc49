// One filter for a fleet of crawlers, kept in Redis. Its argument is redis://HOST:PORT/NAME.
#include <chrono>
#include <exception>
#include <iostream>
#include <string>
#include <vector>

#include <bloomery/bloomery.hpp>
#include <bloomery/redis/redis.hpp>

namespace redis = bloomery::redis;

void crawl(const std::string& url) {
  // Every crawler runs this line. The first makes the filter, and the others open it.
  auto seen = redis::blocked_filter<std::string>::create(url, 1'000'000, 0.01);

  // Of all the crawlers that insert one page, exactly one is told that it is new.
  if (seen.insert("https://example.com/")) std::cout << "fetch the front page\n";

  const std::vector<std::string> links{"https://example.com/", "https://example.com/about"};
  std::cout << seen.may_contain_many(links).count() << " of 2 links seen\n";
}

void edit_locally(const std::string& url) {
  auto copy = redis::pull<bloomery::blocked_filter<std::string>>(url);
  copy.insert("https://example.com/about");
  redis::push(copy, url);  // Replaces the shared filter in one step.
}

void alert_once_an_hour(const std::string& url) {
  using namespace std::chrono_literals;
  auto sent = redis::expiring_filter<std::string>::create(url, 1'000, 1e-6, 1h);  // Each key.
  if (!sent.may_contain("disk full") && sent.insert("disk full")) std::cout << "send the alert\n";
  redis::expire(url, 48h);  // The whole filter.
}

void track_sessions(const std::string& url) {
  auto live = redis::compact_filter<std::string>::create(url, 1'000, 0.01);
  live.insert_many({"alice", "bob"});
  live.erase("alice");

  // This client asks the server at most ten times a second.
  const redis::address lazily(url, {.max_staleness = std::chrono::milliseconds(100)});
  const auto nearby = redis::compact_filter<std::string>::open(lazily);
  if (nearby.may_contain("bob")) std::cout << nearby.size() << " session is live\n";
}

void count_visits(const std::string& url) {
  using visits = redis::compact_filter<std::string>;
  visits::create(url, 1'000, 0.01, bloomery::optimize_for::speed).insert("alice");
  if (visits::open(url).optimized_for() == bloomery::optimize_for::speed) std::cout << "fast\n";
}

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: shared_filter redis://HOST:PORT/NAME\n";
    return 2;
  }
  try {
    crawl(argv[1]);
    edit_locally(argv[1]);
    crawl(argv[1]);
    redis::drop(argv[1]);
    track_sessions(argv[1]);
    redis::drop(argv[1]);
    count_visits(argv[1]);
    redis::drop(argv[1]);
    alert_once_an_hour(argv[1]);
    alert_once_an_hour(argv[1]);
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
