// Lookups, inserts and erases on a stripe, one at a time and in batches. They find each digest's
// table, and replace one that has to grow or shrink.
#pragma once

#include <concepts>
#include <cstddef>
#include <span>
#include <stdexcept>

#include "bloomery/detail/refused_batch.hpp"
#include "calls.hpp"
#include "operations.hpp"
#include "pipeline.hpp"

namespace bloomery::detail::compact {

/// A change in full generality, short of replacing the table.
struct attempted_change {
  bool answer;
  bool table_stays;
};

/// A change has its usual case in `usually`, its attempt in a table of any format, and the
/// replacement of the table, which then gives the answer.
template <class C>
concept change_policy = requires(const cpu_calls& all, const table& in, stripe& part, word hashed) {
  { (all.*C::in_stripe)(&part, hashed) } -> std::same_as<bool>;
  { C::attempt(in, hashed) } -> std::same_as<attempted_change>;
  { C::replace_table(part, hashed) } -> std::same_as<bool>;
};

struct insertion {
  static constexpr auto in_stripe = &cpu_calls::insert;

  template <line_policy Lines, std::predicate Otherwise>
  BLOOMERY_INLINE static bool usually(const table& in, typename Lines::place at,
                                      Otherwise otherwise) {
    return insert<Lines>(in, at, otherwise);
  }
  BLOOMERY_INLINE static attempted_change attempt(const table& in, word hashed) {
    const outcome result = calls(in.format).insert_once(&in, hashed);
    return {result == outcome::was_new, result != outcome::no_room};
  }
  static bool replace_table(stripe& part, word hashed) { return part.grow_for(hashed); }
};

struct erasure {
  static constexpr auto in_stripe = &cpu_calls::erase;

  template <line_policy Lines, std::predicate Otherwise>
  BLOOMERY_INLINE static bool usually(const table& in, typename Lines::place at,
                                      Otherwise otherwise) {
    return erase<Lines>(in, at, otherwise);
  }
  BLOOMERY_INLINE static attempted_change attempt(const table& in, word hashed) {
    const bool was_there = calls(in.format).erase_once(&in, hashed);
    return {was_there, in.header().used >= in.header().shrink_at || !was_there};
  }
  static bool replace_table(stripe& part, word hashed) noexcept {
    part.shrink_table_of(hashed);
    return true;
  }
};

template <change_policy Change>
[[gnu::noinline]] bool change_anyhow(stripe* part, word hashed, const table* in) {
  const attempted_change result = Change::attempt(*in, hashed);
  return result.table_stays ? result.answer : Change::replace_table(*part, hashed);
}

template <line_policy Lines>
struct steps {
  using cpu = typename Lines::cpu;

  BLOOMERY_INLINE static bool contains_one(const stripe* part, word hashed) {
    const table& in = part->tables.find<cpu>(hashed);
    if (in.format != Lines::format) [[unlikely]]
      return calls(in.format).contains(part, hashed);
    return contains<Lines>(in, hashed);
  }

  template <change_policy Change>
  BLOOMERY_INLINE static bool change_one(stripe* part, word hashed) {
    const table& in = part->tables.find<cpu>(hashed);
    if (in.format != Lines::format) [[unlikely]]
      return (calls(in.format).*Change::in_stripe)(part, hashed);
    const typename Lines::place at = Lines::place_of(in, hashed);
    // A single key cannot wait to see whether it needs the spare line.
    __builtin_prefetch(Lines::spare_of(in, at.line));
    return Change::template usually<Lines>(
        in, at, [&]() BLOOMERY_INLINE_LAMBDA { return change_anyhow<Change>(part, hashed, &in); });
  }

  /// No branch hangs on a line: the few keys that need more than theirs are noted, and done last.
  template <class Tables>
  BLOOMERY_INLINE static void contains_many(const stripe* parts, std::span<const digest> digests,
                                            bool* answers, undecided* left) {
    const Tables tables{parts};
    std::uint16_t* waiting = left->positions.data();
    pipeline<Lines, Tables> batch(tables, digests);
    for (std::size_t done = 0; done < digests.size();) {
      batch.fetch(done + batch.ahead);
      for (const staged<Lines>& key : batch.keys(done)) {
        *waiting = static_cast<std::uint16_t>(done);
        if ((Tables::may_find_none && key.in == nullptr) || key.in->format != Lines::format)
            [[unlikely]] {
          ++waiting;
        } else {
          const typename Lines::probe found(*key.in, key.at);
          const bool is_partial = found.is_partial(*key.in);
          const bool is_spoilt = !tables.is_still(digests[done].value, key.version);
          waiting += is_partial | is_spoilt;
          answers[done] = found.has_match();
        }
        ++done;
      }
    }

    const std::span<const std::uint16_t> unsure(left->positions.data(), waiting);
    word version = 0;
    for (const std::uint16_t at : unsure) {
      if (const table* const in = tables.template find<cpu>(digests[at].value, version)) {
        __builtin_prefetch(in->spare_of(in->home_of(digests[at].value).line));
      }
    }
    for (const std::uint16_t at : unsure) {
      const word hashed = digests[at].value;
      const table* const in = tables.template find<cpu>(hashed, version);
      if (in != nullptr) answers[at] = calls(in->format).contains_anywhere(in, hashed);
      if (in == nullptr || !tables.is_still(hashed, version)) left->positions[left->count++] = at;
    }
  }

  /// Returns the position of the first digest whose table has to be replaced, or else their number.
  template <change_policy Change>
  BLOOMERY_INLINE static std::size_t change_until_replacement(const stripe* part,
                                                              std::span<const digest> digests,
                                                              bool* answers) {
    pipeline<Lines, held_stripe> batch({part}, digests);
    std::size_t done = 0;
    while (done < digests.size()) {
      batch.fetch(done + batch.ahead);
      for (const staged<Lines>& key : batch.keys(done + batch.spare_ahead)) {
        const word* spare = Lines::spare_of(*key.in, key.at.line);
        asm("" : "+r"(spare));  // Or it is worked out in a branch, which cannot be predicted.
        __builtin_prefetch(Lines::is_full(*key.in, key.at.line) ? spare : key.at.line);
      }
      for (const staged<Lines>& key : batch.keys(done)) {
        bool table_stays = true;
        const auto otherwise = [&]() BLOOMERY_INLINE_LAMBDA {
          const attempted_change result = Change::attempt(*key.in, digests[done].value);
          table_stays = result.table_stays;
          return result.answer;
        };
        const bool answer = __builtin_expect(key.in->format == Lines::format, true)
                                ? Change::template usually<Lines>(*key.in, key.at, otherwise)
                                : otherwise();
        if (answers != nullptr) answers[done] = answer;
        if (!table_stays) return done;
        ++done;
      }
    }
    return done;
  }

  template <change_policy Change>
  static void change_many(stripe* part, std::span<const digest> digests, bool* answers) {
    for (std::size_t done = 0; done < digests.size(); ++done) {
      done += cpu::template call<&change_until_replacement<Change>>(
          part, digests.subspan(done), answers != nullptr ? answers + done : nullptr);
      if (done == digests.size()) return;
      try {
        const bool answer = Change::replace_table(*part, digests[done].value);
        if (answers != nullptr) answers[done] = answer;
      } catch (const std::length_error& limit) {
        throw refused_batch(limit, digests, done);
      }
    }
  }
};

}  // namespace bloomery::detail::compact
