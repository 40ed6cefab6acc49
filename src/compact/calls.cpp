#include "calls.hpp"

#include <array>
#include <utility>

#include "bloomery/detail/refused_batch.hpp"
#include "operations.hpp"

namespace bloomery::detail::compact {
namespace {

/// A batch fetches the lines of a few keys together. A fetch that misses the TLB holds up all that
/// follows, so only fetches that are close overlap.
constexpr std::size_t burst = 8;
/// How many keys ahead of their use lines are fetched, and for a change then their spare lines.
constexpr std::size_t ahead = 24;
constexpr std::size_t spare_ahead = 8;

/// A digest on its way through a batch.
struct staged {
  const table* in;
  home at;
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
template <class Tables>
class pipeline {
 public:
  BLOOMERY_INLINE pipeline(Tables tables, std::span<const digest> digests)
      : tables_(tables), digests_(digests) {
    for (std::size_t first = 0; first < ahead; first += burst) fetch(first);
  }

  /// The burst that begins at `first`.
  BLOOMERY_INLINE std::span<staged> keys(std::size_t first) {
    const std::size_t left = first < digests_.size() ? digests_.size() - first : 0;
    return {&ring_[first % ring_.size()], std::min(burst, left)};
  }

  BLOOMERY_INLINE void fetch(std::size_t first) {
    for (staged& key : keys(first)) {
      const word hashed = digests_[first++].value;
      const table* const in = tables_.find(hashed, key.version);
      key.in = in;
      if (Tables::may_find_none && in == nullptr) continue;
      // Field by field: a copy of the whole would wait for the stores that made it.
      const home found = in->home_of(hashed);
      __builtin_prefetch(found.line);
      key.at.line = found.line;
      key.at.quotient = found.quotient;
      key.at.fingerprint = found.fingerprint;
    }
  }

 private:
  Tables tables_;
  std::span<const digest> digests_;
  std::array<staged, std::bit_ceil(ahead + burst)> ring_;
};

bool grow_and_insert(stripe& part, word hashed) { return part.grow_for(hashed); }

bool shrink_after_erase(stripe& part, word hashed) noexcept {
  part.shrink_at(hashed);
  return true;
}

template <cpu_policy Cpu>
struct steps {
  BLOOMERY_INLINE static bool contains(const stripe* part, word hashed) {
    return compact::contains<Cpu>(part->tables.find(hashed), hashed);
  }

  // These two are false if the digest's table has to be replaced. `grow_and_insert` or
  // `shrink_after_erase` then does that, and gives the answer.

  BLOOMERY_INLINE static bool try_insert(const table& in, home at, word hashed, bool& answer) {
    const outcome result = compact::insert<Cpu>(in, at, hashed);
    answer = result == outcome::was_new;
    return result != outcome::no_room;
  }

  BLOOMERY_INLINE static bool erase(const table& in, home at, word hashed, bool& answer) {
    answer = compact::erase<Cpu>(in, at, hashed);
    return in.header().used >= in.header().shrink_at || !answer;
  }

  template <auto Change, auto Replace>
  BLOOMERY_INLINE static bool change_one(stripe* part, word hashed) {
    const table& in = part->tables.find(hashed);
    const home at = in.home_of(hashed);
    __builtin_prefetch(in.spare_of(at.line));  // A key alone cannot wait to see if it is needed.
    bool answer = false;
    if (Change(in, at, hashed, answer)) [[likely]]
      return answer;
    return Replace(*part, hashed);
  }

  /// No branch hangs on a line: the few keys that need more than theirs are noted, and done last.
  template <class Tables>
  BLOOMERY_INLINE static void contains_many(const stripe* parts, std::span<const digest> digests,
                                            bool* answers, undecided* left) {
    const Tables tables{parts};
    std::uint16_t* waiting = left->positions.data();
    pipeline<Tables> batch(tables, digests);
    for (std::size_t done = 0; done < digests.size();) {
      batch.fetch(done + ahead);
      for (const staged& key : batch.keys(done)) {
        *waiting = static_cast<std::uint16_t>(done);
        if (Tables::may_find_none && key.in == nullptr) {
          ++waiting;
        } else {
          const probe<Cpu> found(*key.in, key.at);
          const bool is_partial = found.is_partial(*key.in);
          const bool is_spoilt = !tables.is_still(digests[done].value, key.version);
          waiting += is_partial | is_spoilt;
          answers[done] = found.matches != 0;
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
      if (in != nullptr) answers[at] = Cpu::template call<&contains_anywhere<Cpu>>(in, hashed);
      if (in == nullptr || !tables.is_still(hashed, version)) left->positions[left->count++] = at;
    }
  }

  /// Returns the position of the first digest whose table has to be replaced, or else their number.
  template <auto Change>
  BLOOMERY_INLINE static std::size_t change_until_replacement(const stripe* part,
                                                              std::span<const digest> digests,
                                                              bool* answers) {
    pipeline<held_stripe> batch({part}, digests);
    std::size_t done = 0;
    while (done < digests.size()) {
      batch.fetch(done + ahead);
      for (const staged& key : batch.keys(done + spare_ahead)) {
        const word* spare = key.in->spare_of(key.at.line);
        asm("" : "+r"(spare));  // Or it is worked out in a branch, which cannot be predicted.
        __builtin_prefetch(is_full(key.at.line, key.in->own) ? spare : key.at.line);
      }
      for (const staged& key : batch.keys(done)) {
        bool answer = false;
        const bool table_stays = Change(*key.in, key.at, digests[done++].value, answer);
        if (answers != nullptr) *answers++ = answer;
        if (!table_stays) return done - 1;
      }
    }
    return done;
  }

  template <auto Change, auto Replace>
  static void change_many(stripe* part, std::span<const digest> digests, bool* answers) {
    for (std::size_t done = 0; done < digests.size(); ++done) {
      done += Cpu::template call<&change_until_replacement<Change>>(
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

/// `Packer` compiles the two that ask nothing of `skip`, so that CPUs can share them.
template <cpu_policy Cpu, cpu_policy Packer = Cpu, class Steps = steps<Cpu>>
constexpr cpu_calls calls_for{
    Cpu::template call<&Steps::contains>,
    Cpu::template call<&Steps::template change_one<&Steps::try_insert, &grow_and_insert>>,
    Cpu::template call<&Steps::template change_one<&Steps::erase, &shrink_after_erase>>,
    Cpu::template call<&Steps::template contains_many<held_stripe>>,
    &Steps::template change_many<&Steps::try_insert, &grow_and_insert>,
    &Steps::template change_many<&Steps::erase, &shrink_after_erase>,
    Cpu::template call<&Steps::template contains_many<shared_stripes>>,
    Cpu::template call<&insert_anywhere<Cpu>>,
    Cpu::template call<&count_matches<Cpu>>,
    Cpu::template call<&flatten<Cpu>>,
    Cpu::template call<&cut<Cpu>>,
    Packer::template call<&unpack>,
    Packer::template call<&pack>};

}  // namespace

constinit const kernel::per_cpu<cpu_calls> calls_by_cpu{
    calls_for<portable_cpu>,
#ifdef __x86_64__
    calls_for<avx2_cpu<false>, avx2_cpu<true>>,
    calls_for<avx2_cpu<true>>,
#endif
};

}  // namespace bloomery::detail::compact
