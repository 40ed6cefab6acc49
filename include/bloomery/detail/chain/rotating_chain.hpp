// The chain of a window filter: generations of one size, of which the oldest is cleared and reused.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/detail/chain/growth.hpp"

namespace bloomery::detail {

template <class Slice>
class rotating_chain : public chain<Slice> {
  using base = chain<Slice>;

 public:
  using base::base, base::slices;
  using options_type = window_options;
  static constexpr options_type default_options{};
  static constexpr std::string_view kind_name = "window";

  /// Completes `request`, the descriptor of a new filter, with the options and the generations.
  static void plan(descriptor& request, const window_options& window) {
    check_options(window);
    request.window = window;
    request.slices.assign(window.generations, generation_slice(request.capacity, request.error_rate,
                                                               window, Slice::layout_type::plan));
  }

  /// Always writes to the newest generation, which renews a key that an older one holds.
  bool insert(digest hashed) {
    if (!has_room()) {  // The turn may forget this very key, which tested present.
      const bool was_new = !this->contains(hashed);
      slices().empty() ? allocate_generations() : advance();
      insert(hashed);
      return was_new;
    }
    sized_slice<Slice>& newest = this->list_.items().back();
    ++newest.load;
    return newest.cells.insert(hashed) && !any_contains(older(), hashed);
  }

  void insert(std::span<const digest> digests, bool* answers) {
    for (std::size_t at = 0; at < digests.size();) {
      bool* const out = answers != nullptr ? answers + at : nullptr;
      if (!has_room()) {
        const bool was_new = insert(digests[at++]);
        if (out != nullptr) *out = was_new;
        continue;
      }
      sized_slice<Slice>& newest = this->list_.items().back();
      const std::span<const digest> part = digests.subspan(
          at, std::min<std::size_t>(digests.size() - at, newest.capacity - newest.load));
      newest.cells.insert(part, out);
      newest.load += part.size();
      clear_where_found(older(), part, out);
      at += part.size();
    }
  }

  void advance() noexcept {
    const std::span<sized_slice<Slice>> all = this->list_.items();
    if (all.empty()) return;
    std::rotate(all.begin(), all.begin() + 1, all.end());
    all.back().cells.clear();
    all.back().load = 0;
  }

  void clear() noexcept {
    for (std::size_t turn = 0; turn < slices().size(); ++turn) advance();
  }

 private:
  void allocate_generations() {
    descriptor planned = this->settings();
    plan(planned, this->window_);
    this->start(planned);
  }

  [[nodiscard]] bool has_room() const {
    return !slices().empty() && slices().back().load < slices().back().capacity;
  }

  [[nodiscard]] std::span<const sized_slice<Slice>> older() const {
    return slices().first(slices().size() - 1);
  }
};

}  // namespace bloomery::detail
