#include "calls.hpp"

#include <array>
#include <utility>

#include "audit.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "lane_lines.hpp"
#include "operations.hpp"
#include "packed_lines.hpp"

namespace bloomery::detail::compact {
namespace {

/// A batch fetches the lines of a few keys together. A fetch that misses the TLB holds up all that
/// follows, so only fetches that are close overlap.
constexpr std::size_t burst = 8;
/// How many keys ahead of their use lines are fetched, and for a change then their spare lines.
constexpr std::size_t ahead = 24;
constexpr std::size_t spare_ahead = 8;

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

  BLOOMERY_INLINE const table* find(word hashed, word& /*version*/) const {
    return &part->tables.find(hashed);
  }
  BLOOMERY_INLINE bool is_still(word /*hashed*/, word /*version*/) const { return true; }
};

/// Those of all stripes, while others may write. There is none in a stripe that is being changed.
struct shared_stripes {
  static constexpr bool may_find_none = true;
  const stripe* parts;

  BLOOMERY_INLINE const table* find(word hashed, word& version) const {
    const stripe& part = parts[stripe_number(hashed)];
    version = part.lock.version.load();
    return version % 2 == 0 ? &part.tables.find(hashed) : nullptr;
  }
  BLOOMERY_INLINE bool is_still(word hashed, word version) const {
    return parts[stripe_number(hashed)].lock.is_still(version);
  }
};

/// The keys of a batch that are between their fetch and their use.
template <line_policy Lines, class Tables>
class pipeline {
 public:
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
      const table* const in = tables_.find(hashed, key.version);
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

bool grow_and_insert(stripe& part, word hashed) { return part.grow_for(hashed); }

bool shrink_after_erase(stripe& part, word hashed) noexcept {
  part.shrink_at(hashed);
  return true;
}

template <line_policy Lines>
struct steps {
  using cpu = typename Lines::cpu;
  using place = typename Lines::place;

  BLOOMERY_INLINE static attempted_change try_insert(const table& in, place at, word hashed) {
    const outcome result = insert<Lines>(in, at, hashed);
    return {result == outcome::was_new, result != outcome::no_room};
  }

  BLOOMERY_INLINE static attempted_change try_erase(const table& in, place at, word hashed) {
    const bool was_there = erase<Lines>(in, at, hashed);
    return {was_there, in.header().used >= in.header().shrink_at || !was_there};
  }

  template <auto Change>
  BLOOMERY_INLINE static attempted_change try_one(const table* in, word hashed) {
    const place at = Lines::place_of(*in, hashed);
    __builtin_prefetch(in->spare_of(at.line));  // A key alone cannot wait to see if it is needed.
    return Change(*in, at, hashed);
  }

  /// `Replace` gives the answer if the table does not stay.
  template <auto Change, auto Replace>
  BLOOMERY_INLINE static bool change_one(const table* in, word hashed, stripe* part) {
    const attempted_change result = try_one<Change>(in, hashed);
    if (result.table_stays) [[likely]]
      return result.answer;
    return Replace(*part, hashed);
  }

  /// No branch hangs on a line: the few keys that need more than theirs are noted, and done last.
  template <class Tables>
  BLOOMERY_INLINE static void contains_many(const stripe* parts, std::span<const digest> digests,
                                            bool* answers, undecided* left) {
    const Tables tables{parts};
    std::uint16_t* waiting = left->positions.data();
    pipeline<Lines, Tables> batch(tables, digests);
    for (std::size_t done = 0; done < digests.size();) {
      batch.fetch(done + ahead);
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
      if (const table* const in = tables.find(digests[at].value, version)) {
        __builtin_prefetch(in->spare_of(in->home_of(digests[at].value).line));
      }
    }
    for (const std::uint16_t at : unsure) {
      const word hashed = digests[at].value;
      const table* const in = tables.find(hashed, version);
      if (in != nullptr) {
        answers[at] = in->format == Lines::format
                          ? cpu::template call<&contains_anywhere<Lines>>(in, hashed)
                          : calls(in->format).contains(in, hashed);
      }
      if (in == nullptr || !tables.is_still(hashed, version)) left->positions[left->count++] = at;
    }
  }

  /// Returns the position of the first digest whose table has to be replaced, or else their number.
  template <auto Change, auto InAnyFormat>
  BLOOMERY_INLINE static std::size_t change_until_replacement(const stripe* part,
                                                              std::span<const digest> digests,
                                                              bool* answers) {
    pipeline<Lines, held_stripe> batch({part}, digests);
    std::size_t done = 0;
    while (done < digests.size()) {
      batch.fetch(done + ahead);
      for (const staged<Lines>& key : batch.keys(done + spare_ahead)) {
        const word* spare = key.in->spare_of(key.at.line);
        asm("" : "+r"(spare));  // Or it is worked out in a branch, which cannot be predicted.
        __builtin_prefetch(Lines::is_full(*key.in, key.at.line) ? spare : key.at.line);
      }
      for (const staged<Lines>& key : batch.keys(done)) {
        const word hashed = digests[done++].value;
        const attempted_change result = __builtin_expect(key.in->format == Lines::format, true)
                                            ? Change(*key.in, key.at, hashed)
                                            : (calls(key.in->format).*InAnyFormat)(key.in, hashed);
        if (answers != nullptr) *answers++ = result.answer;
        if (!result.table_stays) return done - 1;
      }
    }
    return done;
  }

  template <auto Change, auto InAnyFormat, auto Replace>
  static void change_many(stripe* part, std::span<const digest> digests, bool* answers) {
    for (std::size_t done = 0; done < digests.size(); ++done) {
      done += cpu::template call<&change_until_replacement<Change, InAnyFormat>>(
          part, digests.subspan(done), answers != nullptr ? answers + done : nullptr);
      if (done == digests.size()) return;
      try {
        const bool answer = Replace(*part, digests[done].value);
        if (answers != nullptr) answers[done] = answer;
      } catch (const std::length_error& limit) {
        throw refused_batch(limit, digests, done);
      }
    }
  }
};

template <line_policy Lines, class Cpu = typename Lines::cpu, class Steps = steps<Lines>>
constexpr cpu_calls calls_for{
    Cpu::template call<&contains<Lines>>,
    Cpu::template call<&Steps::template change_one<&Steps::try_insert, &grow_and_insert>>,
    Cpu::template call<&Steps::template change_one<&Steps::try_erase, &shrink_after_erase>>,
    Cpu::template call<&Steps::template try_one<&Steps::try_insert>>,
    Cpu::template call<&Steps::template try_one<&Steps::try_erase>>,
    Cpu::template call<&insert_anywhere<Lines>>,
    Cpu::template call<&count_matches<Lines>>,
    Cpu::template call<&Steps::template contains_many<held_stripe>>,
    &Steps::template change_many<&Steps::try_insert, &cpu_calls::try_insert, &grow_and_insert>,
    &Steps::template change_many<&Steps::try_erase, &cpu_calls::try_erase, &shrink_after_erase>,
    Cpu::template call<&Steps::template contains_many<shared_stripes>>,
    Cpu::template call<&unpack<Lines>>,
    Cpu::template call<&pack<Lines>>,
    Cpu::template call<&Lines::recut>,
    Cpu::template call<&audit<Lines>>};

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
