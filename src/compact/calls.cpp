#include "calls.hpp"

#include <array>
#include <utility>

#include "bloomery/detail/refused_batch.hpp"
#include "innermost.hpp"
#include "lane_lines.hpp"
#include "operations.hpp"
#include "packed_lines.hpp"

namespace bloomery::detail::compact {
namespace {

/// A batch fetches the lines of a few keys together. A fetch that misses the TLB holds up all that
/// follows, so only fetches that are close overlap.
constexpr std::size_t burst = 8;

/// A digest on its way through a batch.
template <line_policy Lines>
struct staged {
  const table* in;
  typename Lines::place at;
  word version;
};

/// The tables of one stripe, which nobody changes meanwhile.
struct held_stripe {
  static constexpr bool may_find_none = false;
  const stripe* part;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const table* find(word hashed, word& /*version*/) const {
    return &part->tables.find<Cpu>(hashed);
  }
  BLOOMERY_INLINE bool is_still(word /*hashed*/, word /*version*/) const { return true; }
};

/// Those of all stripes, while others may write. There is none in a stripe that is being changed.
struct shared_stripes {
  static constexpr bool may_find_none = true;
  const stripe* parts;

  template <cpu_policy Cpu>
  BLOOMERY_INLINE const table* find(word hashed, word& version) const {
    const stripe& part = parts[stripe_number(hashed)];
    version = part.lock.version.load();
    return version % 2 == 0 ? &part.tables.find<Cpu>(hashed) : nullptr;
  }
  BLOOMERY_INLINE bool is_still(word hashed, word version) const {
    return parts[stripe_number(hashed)].lock.is_still(version);
  }
};

/// The keys of a batch that are between their fetch and their use.
template <line_policy Lines, class Tables>
class pipeline {
 public:
  /// How many keys ahead of their use lines are fetched, and for a change then their spare lines.
  static constexpr std::size_t ahead = Lines::keys_ahead;
  static constexpr std::size_t spare_ahead = ahead / 3 / burst * burst;

  BLOOMERY_INLINE pipeline(Tables tables, std::span<const digest> digests)
      : tables_(tables), digests_(digests) {
    for (std::size_t first = 0; first < ahead; first += burst) fetch(first);
  }

  /// The burst that begins at `first`.
  BLOOMERY_INLINE std::span<staged<Lines>> keys(std::size_t first) {
    const std::size_t left = first < digests_.size() ? digests_.size() - first : 0;
    return {&ring_[first % ring_.size()], std::min(burst, left)};
  }

  BLOOMERY_INLINE void fetch(std::size_t first) {
    for (staged<Lines>& key : keys(first)) {
      const word hashed = digests_[first++].value;
      const table* const in = tables_.template find<typename Lines::cpu>(hashed, key.version);
      key.in = in;
      if (Tables::may_find_none && in == nullptr) continue;
      key.at = Lines::place_of(*in, hashed);
      __builtin_prefetch(key.at.line);
    }
  }

 private:
  Tables tables_;
  std::span<const digest> digests_;
  std::array<staged<Lines>, std::bit_ceil(ahead + burst)> ring_;
};

/// A change in full generality, short of replacing the table.
struct attempted_change {
  bool answer;
  bool table_stays;
};

// Each of the two changes has its usual case, its attempt in a table of any format, and the
// replacement of the table, which then gives the answer.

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
    part.shrink_at(hashed);
    return true;
  }
};

template <class Change>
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

  template <class Change>
  BLOOMERY_INLINE static bool change_one(stripe* part, word hashed) {
    const table& in = part->tables.find<cpu>(hashed);
    if (in.format != Lines::format) [[unlikely]]
      return (calls(in.format).*Change::in_stripe)(part, hashed);
    const typename Lines::place at = Lines::place_of(in, hashed);
    // A key alone cannot wait to see if it is needed.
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
  template <class Change>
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

  template <class Change>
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

template <line_policy Lines, class Cpu = typename Lines::cpu, class Steps = steps<Lines>>
constexpr cpu_calls calls_for{Cpu::template call<&Steps::contains_one>,
                              Cpu::template call<&Steps::template change_one<insertion>>,
                              Cpu::template call<&Steps::template change_one<erasure>>,
                              Cpu::template call<&Steps::template contains_many<held_stripe>>,
                              &Steps::template change_many<insertion>,
                              &Steps::template change_many<erasure>,
                              Cpu::template call<&Steps::template contains_many<shared_stripes>>,
                              Cpu::template call<&contains_anywhere<Lines>>,
                              Cpu::template call<&insert_once_anywhere<Lines>>,
                              Cpu::template call<&insert_anywhere<Lines>>,
                              Cpu::template call<&erase_anywhere<Lines>>,
                              Cpu::template call<&count_matches<Lines>>,
                              Cpu::template call<&insert_value<Lines>>,
                              Cpu::template call<&unpack<Lines>>,
                              Cpu::template call<&pack<Lines>>,
                              Cpu::template call<&Lines::recut>,
                              Cpu::template call<&tally<Lines>>,
                              Cpu::template call<&count_innermost<Lines>>};

constexpr kernel::per_cpu<cpu_calls> packed_calls{
    calls_for<packed_lines<portable_cpu>>,
#ifdef __x86_64__
    calls_for<packed_lines<avx2_cpu<false>>>,
    calls_for<packed_lines<avx2_cpu<true>>>,
#endif
};

template <std::unsigned_integral Lane>
constexpr kernel::per_cpu<cpu_calls> lane_calls{
    calls_for<lane_lines<portable_lanes, Lane>>,
#ifdef __x86_64__
    calls_for<lane_lines<avx2_lanes<false>, Lane>>,
    calls_for<lane_lines<avx2_lanes<true>, Lane>>,
    calls_for<lane_lines<avx512_lanes, Lane>>,
#elif defined(__aarch64__)
    calls_for<lane_lines<neon_lanes, Lane>>,
#endif
};

}  // namespace

constinit const std::array<kernel::per_cpu<cpu_calls>, line_formats> calls_by_format{
    packed_calls, lane_calls<std::uint16_t>, lane_calls<std::uint32_t>};

}  // namespace bloomery::detail::compact
