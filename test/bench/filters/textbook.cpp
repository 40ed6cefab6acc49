// What one would write from a textbook: double hashing, a remainder per probe, a key at a time.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "bloomery/chain_options.hpp"
#include "bloomery/policy/hasher.hpp"
#include "contender.hpp"

namespace bloomery::bench {
namespace {

struct probe_sequence {
  std::uint64_t cells;
  std::uint64_t probes;

  explicit probe_sequence(sizing size)
      : cells(static_cast<std::uint64_t>(static_cast<double>(size.capacity) *
                                         -std::log2(size.error_rate) / std::numbers::ln2)),
        probes(static_cast<std::uint64_t>(std::round(-std::log2(size.error_rate)))) {}

  template <std::predicate<std::uint64_t> Visit>
  bool all(digest hashed, Visit visit) const {
    const std::uint64_t step = mix(hashed.value, {}).value;
    for (std::uint64_t i = 0; i < probes; ++i) {
      if (!visit((hashed.value + i * step) % cells)) return false;
    }
    return true;
  }
};

template <class Key>
class textbook_counting {
 public:
  explicit textbook_counting(sizing size) : sequence_(size), pairs_(sequence_.cells / 2 + 1) {}

  void insert(const Key& key) { add(default_hasher{}(key, {}), 1); }
  void erase(const Key& key) {
    const digest hashed = default_hasher{}(key, {});
    if (contains(hashed)) add(hashed, -1);
  }
  [[nodiscard]] bool may_contain(const Key& key) const {
    return contains(default_hasher{}(key, {}));
  }
  [[nodiscard]] std::uint64_t size_bytes() const { return pairs_.size(); }

 private:
  [[nodiscard]] int count(std::uint64_t cell) const {
    return (pairs_[cell / 2] >> (cell % 2 * 4)) & 15;
  }
  [[nodiscard]] bool contains(digest hashed) const {
    return sequence_.all(hashed, [&](std::uint64_t cell) { return count(cell) != 0; });
  }
  void add(digest hashed, int change) {
    sequence_.all(hashed, [&](std::uint64_t cell) {
      if (count(cell) == 15) return true;
      pairs_[cell / 2] =
          static_cast<std::uint8_t>(pairs_[cell / 2] + change * (1 << (cell % 2 * 4)));
      return true;
    });
  }

  probe_sequence sequence_;
  std::vector<std::uint8_t> pairs_;
};

/// It has Bloomery's growth and tightening, hashes once, and asks the newest filter first.
template <class Key>
class plain_chain {
 public:
  explicit plain_chain(sizing size) : next_{size.capacity, size.error_rate * (1 - tightening)} {}

  void insert(const Key& key) {
    const digest hashed = default_hasher{}(key, {});
    if (contains(hashed)) return;
    if (room_ == 0) grow();
    --room_;
    classic& newest = filters_.back();
    newest.sequence.all(hashed, [&](std::uint64_t cell) {
      newest.words[cell / 64] |= word{1} << (cell % 64);
      return true;
    });
  }
  [[nodiscard]] bool may_contain(const Key& key) const {
    return contains(default_hasher{}(key, {}));
  }
  [[nodiscard]] std::uint64_t size_bytes() const {
    std::uint64_t total = 0;
    for (const classic& each : filters_) total += each.words.size() * sizeof(word);
    return total;
  }

 private:
  static constexpr double tightening = growth_options{}.tightening_ratio;

  struct classic {
    probe_sequence sequence;
    std::vector<word> words;
  };

  [[nodiscard]] bool contains(digest hashed) const {
    return std::any_of(filters_.rbegin(), filters_.rend(), [&](const classic& each) {
      return each.sequence.all(hashed, [&](std::uint64_t cell) {
        return ((each.words[cell / 64] >> (cell % 64)) & 1) != 0;
      });
    });
  }
  void grow() {
    const probe_sequence sequence(next_);
    filters_.push_back({sequence, std::vector<word>(sequence.cells / 64 + 1)});
    room_ = next_.capacity;
    next_ = {next_.capacity * 2, next_.error_rate * tightening};
  }

  sizing next_;
  std::uint64_t room_ = 0;
  std::vector<classic> filters_;
};

}  // namespace

template <class Key>
contender_ptr<Key> make_textbook(family kind, sizing size) {
  return kind == family::scalable ? adapt<Key, form::single>(plain_chain<Key>(size))
                                  : adapt<Key, form::single>(textbook_counting<Key>(size));
}

template contender_ptr<std::uint64_t> make_textbook(family, sizing);
template contender_ptr<std::string> make_textbook(family, sizing);

}  // namespace bloomery::bench
