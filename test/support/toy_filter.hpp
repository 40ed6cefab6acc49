// A kind from outside the library. It has no layout and no cells: only the sorted digests of its
// keys, the even ones in one section and the odd ones in another, and a motto for a parameter.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "bloomery/bloomery.hpp"

namespace toy {

using bloomery::digest;
using bloomery::word;

template <bloomery::storage_policy Storage>
struct core {
  using digest_type = digest;
  static constexpr bool writable = bloomery::writable_storage<Storage>;
  static constexpr bool erasable = false;

  std::array<Storage, 2> lists;

  [[nodiscard]] bool contains(digest hashed) const {
    return std::ranges::binary_search(lists[hashed.value % 2].words(), hashed.value);
  }
  void contains(std::span<const digest> digests, bool* answers) const {
    for (const digest hashed : digests) *answers++ = contains(hashed);
  }

  bool insert(digest hashed) {
    if (contains(hashed)) return false;
    Storage& list = lists[hashed.value % 2];
    Storage longer((list.words().size() + 1) * bloomery::word_bits);
    std::ranges::merge(list.words(), std::array{hashed.value}, longer.words().begin());
    list = std::move(longer);
    return true;
  }
  void insert(std::span<const digest> digests, bool* answers) {
    for (const digest hashed : digests) {
      const bool was_new = insert(hashed);
      if (answers != nullptr) *answers++ = was_new;
    }
  }
  void clear() { lists = {}; }

  [[nodiscard]] std::uint64_t size_bytes() const {
    return lists[0].words().size_bytes() + lists[1].words().size_bytes();
  }
};

template <class Key, bloomery::storage_policy Storage = bloomery::storage::owned<>>
class filter : public bloomery::keyed_filter<Key, bloomery::default_hasher, core<Storage>> {
  using base = bloomery::keyed_filter<Key, bloomery::default_hasher, core<Storage>>;

 public:
  using storage_type = Storage;
  using view_type = filter<Key, bloomery::storage::view>;

  std::string motto;

  explicit filter(bloomery::seed salt = {}) : base({}, salt) {}

  [[nodiscard]] bloomery::descriptor describe() const {
    bloomery::descriptor made = base::describe_type("toy");
    made.hash_seed = this->hash_seed();
    for (const char letter : motto) made.parameters.push_back(static_cast<std::byte>(letter));
    made.sections = 2;
    return made;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const {
    return {this->core().lists[0].words(), this->core().lists[1].words()};
  }

  template <std::invocable<std::size_t> Cells>
  [[nodiscard]] static filter restore(const bloomery::descriptor& stored, Cells cells) {
    bloomery::check_opens_as(stored, base::describe_type("toy"));
    filter result(stored.hash_seed);
    for (const std::byte letter : stored.parameters) result.motto += static_cast<char>(letter);
    result.core().lists = {cells(0), cells(1)};
    return result;
  }
};

}  // namespace toy

template <class Key, class Storage>
inline constexpr bool bloomery::enable_stored_filter<toy::filter<Key, Storage>> = true;
