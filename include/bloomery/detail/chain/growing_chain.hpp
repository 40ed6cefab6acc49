// A chain that inserts into its newest slice, and adds a slice when that is full. Scalable and
// expiring filters build on it. growth.hpp has the sizes of the slices, and chain.hpp defines load
// and chunk.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <span>
#include <string_view>

#include "bloomery/detail/chain/chain.hpp"
#include "bloomery/detail/chain/growth.hpp"
#include "bloomery/detail/refused_batch.hpp"

namespace bloomery::detail {

/// The inserts of this class add to a slice's load only for the keys that they write to it. With
/// concurrent slices, inserts take the chain's mutex only to add a slice.
template <class Slice, class Expiry = never_expires>
class growing_chain : public chain<Slice, Expiry> {
  using base = chain<Slice, Expiry>;
  using access = typename Slice::access_type;

 public:
  using base::base, base::slices;
  using options_type = growth_options;
  static constexpr options_type default_options{};
  static constexpr std::string_view kind_name = "scalable";

  /// Completes `request`, the descriptor of a new filter, with the options and the first slice.
  static void plan(descriptor& request, const growth_options& growth) {
    check_options(growth);
    request.growth = growth;
    request.slices = {next_slice(request, Slice::layout_type::plan)};
  }

  /// Replaces all slices by the one empty slice that `plan` put in `planned`.
  void start(const descriptor& planned) { this->reset(planned.slices.front()); }

  /// Goes back to one empty slice of the first size.
  void clear() {
    const std::scoped_lock lock(slices_mutex_);
    this->reset(next_slice(this->describe_settings(), Slice::layout_type::plan));
  }

  /// Adds the first slice, unless the chain has one.
  [[gnu::cold, gnu::noinline]] void allocate() { grow(0); }

  /// Returns true if the digest tested absent before. Throws `std::length_error` if the chain is
  /// full and cannot grow.
  bool insert(digest hashed) {
    return insert_from(0, hashed, [this](std::size_t slices_seen) { grow(slices_seen); });
  }

  void insert(std::span<const digest> digests, bool* answers) {
    insert_from(0, digests, answers, [this](std::size_t slices_seen) { grow(slices_seen); });
  }

 protected:
  using base::slices_, base::slices_mutex_;

  /// Inserts as if the chain began at `first_slice`. A digest that matches in any slice from there
  /// on is not inserted again, so repeated keys use no capacity. If the newest slice is full, calls
  /// `add_slice(n)` with the number of slices that it saw, and tries again.
  template <std::invocable<std::size_t> AddSlice>
  bool insert_from(std::size_t first_slice, digest hashed, AddSlice add_slice) {
    for (;;) {
      const auto current = slices_.items().subspan(first_slice);
      if (any_contains(current, hashed)) return false;
      if (!current.empty() && current.back().try_reserve(1)) {
        const bool was_new = current.back().cells.insert(hashed);
        if (!was_new) current.back().release(1);  // Another thread has just set the same cells.
        return was_new;
      }
      add_slice(first_slice + current.size());
    }
  }

  /// Inserts a chunk, with the same result as inserting its digests one by one.
  template <std::invocable<std::size_t> AddSlice>
  void insert_from(std::size_t first_slice, std::span<const digest> digests, bool* answers,
                   AddSlice add_slice) {
    const auto current = slices_.items().subspan(first_slice);
    digest_selection absent(digests);
    if (!current.empty()) {
      sized_slice<Slice>& newest = current.back();
      absent.remove_matches(current.first(current.size() - 1));
      // The usual case: all digests that the older slices lack fit in the newest, in one batch.
      if (const std::size_t reserved = absent.digests().size(); newest.try_reserve(reserved)) {
        std::array<bool, kernel::chunk_size> was_new;
        newest.cells.insert(absent.digests(), was_new.data());
        absent.keep_where(was_new.data(), true);
        newest.release(reserved - absent.digests().size());
        return absent.write_answers(true, answers);
      }
      absent.remove_matches(current.last(1));
    }
    // The chain may have to grow within this chunk, so the absent digests go in one by one. If the
    // chain cannot grow, `insert_in_order` records in the exception that the digests before
    // `position` are done.
    absent.write_answers(true, answers);
    std::size_t position = 0;
    insert_in_order(digests, position, [&] {
      for (std::size_t i = 0; i < absent.digests().size(); ++i) {
        position = absent.position(i);
        const bool was_new = insert_from(first_slice, absent.digests()[i], add_slice);
        if (answers != nullptr) answers[position] = was_new;
      }
    });
  }

  /// Adds the next slice, for a caller that saw `slices_seen` slices and found the newest full.
  /// Does nothing if another thread has since changed the slices or released capacity.
  void grow(std::size_t slices_seen) {
    const std::scoped_lock lock(slices_mutex_);
    if (slices().size() != slices_seen) return;
    if (access::concurrent && slices_seen != 0 &&
        access::load(slices().back().load) < slices().back().capacity) {
      return;
    }
    this->append_empty(next_slice(this->describe(), Slice::layout_type::plan));
  }
};

}  // namespace bloomery::detail
