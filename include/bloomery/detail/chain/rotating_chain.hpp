// The core of a window filter: a fixed number of equal slices, called generations. When the newest
// is full the chain rotates, which clears the oldest generation and makes it the newest. chain.hpp
// defines load and chunk.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/detail/chain/growth.hpp"

namespace bloomery::detail {

/// A generation's load counts all of its inserts, repeated keys included.
template <class Slice>
class rotating_chain : public chain<Slice> {
  using base = chain<Slice>;
  using base::slices_;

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

  /// Allocates the empty generations that `plan` put in `planned`.
  void start(const descriptor& planned) {
    slices_.reset(planned.slices.front(), this->get_allocator(), planned.slices.size());
  }

  /// Returns true if the digest tested absent before. Always writes to the newest generation, which
  /// renews a key that an older generation holds.
  bool insert(digest hashed) {
    if (!newest_has_capacity()) {
      // The lookup comes first, because the rotation may forget this very key.
      const bool was_new = !this->contains(hashed);
      this->unallocated() ? allocate_generations() : advance();
      insert(hashed);
      return was_new;
    }
    sized_slice<Slice>& newest = slices_.items().back();
    ++newest.load;
    return newest.cells.insert(hashed) && !any_contains(older_generations(), hashed);
  }

  /// Inserts a chunk in parts that each fit the newest generation. A digest that causes a rotation
  /// is inserted alone.
  void insert(std::span<const digest> digests, bool* answers) {
    for (std::size_t done = 0; done < digests.size();) {
      bool* const part_answers = answers != nullptr ? answers + done : nullptr;
      if (!newest_has_capacity()) {
        const bool was_new = insert(digests[done++]);
        if (part_answers != nullptr) *part_answers = was_new;
        continue;
      }
      sized_slice<Slice>& newest = slices_.items().back();
      const std::span<const digest> part = digests.subspan(
          done, std::min<std::size_t>(digests.size() - done, newest.capacity - newest.load));
      newest.cells.insert(part, part_answers);
      newest.load += part.size();
      clear_answers_of_matches(older_generations(), part, part_answers);
      done += part.size();
    }
  }

  /// Rotates: clears the oldest generation, and makes it the newest.
  void advance() noexcept {
    const std::span<sized_slice<Slice>> generations = slices_.items();
    if (generations.empty()) return;
    std::rotate(generations.begin(), generations.begin() + 1, generations.end());
    generations.back().cells.clear();
    generations.back().load = 0;
  }

  void clear() noexcept {
    for (std::size_t i = 0; i < slices().size(); ++i) advance();
  }

 private:
  void allocate_generations() {
    descriptor planned = this->describe_settings();
    plan(planned, this->window_);
    start(planned);
  }

  [[nodiscard]] bool newest_has_capacity() const {
    return !slices().empty() && slices().back().load < slices().back().capacity;
  }

  [[nodiscard]] std::span<const sized_slice<Slice>> older_generations() const {
    return slices().first(slices().size() - 1);
  }
};

}  // namespace bloomery::detail
