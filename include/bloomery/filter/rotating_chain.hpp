// The chain of a window filter: generations of one size, of which the oldest is cleared and reused.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "bloomery/filter/chain.hpp"
#include "bloomery/filter/growth.hpp"

namespace bloomery::detail {

/// All generations but the newest together hold `capacity` inserts, so those are remembered even
/// just after a turn. Each has an equal share of the error rate.
template <class Slice>
class rotating_chain : public chain<Slice> {
  using base = chain<Slice>;

 public:
  using base::links;

  rotating_chain() = default;

  rotating_chain(std::uint64_t capacity, double error_rate, const window_options& window)
      : base(capacity, error_rate), window_(window) {
    check_options(window);
    // So that a size past the limit is reported as the caller gave it, not as a generation's share.
    static_cast<void>(Slice::layout_type::plan(capacity, error_rate, Slice::cell_type::bits));
    allocate();
  }

  template <std::invocable<std::size_t> MakeLink>
  rotating_chain(const descriptor& stored, MakeLink make_link)
      : base(stored, make_link), window_(stored.window) {}

  [[nodiscard]] std::uint32_t generations() const noexcept { return window_.generations; }

  [[nodiscard]] std::uint64_t generation_inserts() const noexcept {
    return divide_up(this->capacity(), generations() - 1);
  }

  void describe(descriptor& result) const {
    base::describe(result);
    result.window = window_;
  }

  /// Always writes to the newest generation, which renews a key that an older one holds.
  bool insert(digest hashed) {
    if (!has_room()) {  // The turn may forget this very key, which tested present.
      const bool was_new = !this->contains(hashed);
      links().empty() ? allocate() : advance();
      insert(hashed);
      return was_new;
    }
    link<Slice>& newest = this->list().items().back();
    ++newest.load;
    return newest.cells.insert(hashed) && !any_contains(older(), hashed);
  }

  void insert(std::span<const digest> digests, bool* answers) {
    while (!digests.empty()) {
      if (!has_room()) {
        const bool was_new = insert(digests.front());
        if (answers != nullptr) *answers++ = was_new;
        digests = digests.subspan(1);
        continue;
      }
      link<Slice>& newest = this->list().items().back();
      const std::span<const digest> part =
          digests.first(std::min<std::size_t>(digests.size(), newest.capacity - newest.load));
      newest.cells.insert(part, answers);
      newest.load += part.size();
      if (answers != nullptr) {
        unmatched fresh(part);
        fresh.keep(answers);
        fresh.drop_matches(older());
        fresh.answer(true, answers);
        answers += part.size();
      }
      digests = digests.subspan(part.size());
    }
  }

  void advance() noexcept {
    const std::span<link<Slice>> all = this->list().items();
    if (all.empty()) return;
    std::rotate(all.begin(), all.begin() + 1, all.end());
    all.back().cells.clear();
    all.back().load = 0;
  }

  void clear() noexcept {
    for (std::size_t turn = 0; turn < links().size(); ++turn) advance();
  }

 private:
  void allocate() {
    const double share = this->error_rate() / generations();
    const geometry shape = as_share_of(this->capacity(), this->error_rate(), [&] {
      return Slice::layout_type::plan(generation_inserts(), share, Slice::cell_type::bits);
    });
    std::vector<link<Slice>> all;
    while (all.size() < generations())
      all.push_back({Slice(shape), generation_inserts(), share, 0});
    this->list() = typename base::list_type(std::move(all));
  }

  [[nodiscard]] bool has_room() const {
    return !links().empty() && links().back().load < links().back().capacity;
  }

  [[nodiscard]] std::span<const link<Slice>> older() const {
    return links().first(links().size() - 1);
  }

  window_options window_;
};

}  // namespace bloomery::detail
