// Lookups, inserts and erases in a table of a digest set (table/digest_set.hpp). They take the
// place of those in fast_path.hpp and general_path.hpp, which match prefixes and count repeats.
//
// table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <concepts>
#include <cstdint>

#include "../lines/set_format.hpp"
#include "../table/digest_set.hpp"
#include "stripe_operations.hpp"

namespace bloomery::detail::compact {

template <cpu_policy Cpu>
struct set_operations {
  using lines = set_format<Cpu>;
  /// The general path treats a set's table as a packed one, and its bit masks as counts.
  using packed = packed_format<Cpu>;

  /// Safe on a damaged table.
  BLOOMERY_INLINE static bool contains(const hash_table* table, word hashed) {
    return (members_at(*table, table->locate<Cpu>(hashed)) & member_bit(hashed)) != 0;
  }
  BLOOMERY_INLINE static bool contains_in_stripe(const lock_stripe* stripe, word hashed) {
    return contains(&stripe->tables.find<Cpu>(hashed), hashed);
  }
  BLOOMERY_INLINE static std::uint64_t count(const hash_table* table, word hashed) {
    return contains(table, hashed) ? 1 : 0;
  }

  BLOOMERY_INLINE static insert_result insert(const hash_table* table, word hashed) {
    const location home = table->locate<Cpu>(hashed);
    const std::uint64_t members = members_at(*table, home);
    if ((members & member_bit(hashed)) != 0) return insert_result::was_present;
    if (members == 0 && table->guaranteed_inserts != 0) [[likely]] {
      account_for_new_member(*table, home);
      packed::insert(*table, home, member_slot(home));
      return insert_result::was_new;
    }
    const insert_result result =
        Cpu::template call<&insert_general<packed>>(table, hashed, member_bit(hashed));
    return result == insert_result::table_full ? result : insert_result::was_new;
  }
  /// A set keeps one copy of a digest, however many are inserted.
  BLOOMERY_INLINE static insert_result insert_copies(const hash_table* table, word hashed,
                                                     std::uint64_t /*copies*/) {
    return Cpu::template call<&insert>(table, hashed);
  }

  BLOOMERY_INLINE static bool erase(const hash_table* table, word hashed) {
    const std::uint64_t members = members_at(*table, table->locate<Cpu>(hashed));
    if ((members & member_bit(hashed)) == 0) return false;
    Cpu::template call<&set_count<packed>>(
        table, entry{prefix_of(hashed, max_entry_length), members}, members - member_bit(hashed));
    return true;
  }

  /// The `change_policy` of inserts.
  struct set_insertion : insertion {
    template <line_policy Lines, std::predicate SlowPath>
    BLOOMERY_INLINE static bool fast_path(const hash_table& table, location home,
                                          SlowPath slow_path) {
      const typename Lines::probe probe(table, home);
      if (probe.has_match()) return false;
      if (probe.is_incomplete(table) || table.guaranteed_inserts == 0) [[unlikely]]
        return slow_path();
      account_for_new_member(table, home);
      return probe.insert(table);
    }
  };

  /// The `change_policy` of erases, which have no fast path.
  struct set_erasure : erasure {
    template <line_policy Lines, std::predicate SlowPath>
    BLOOMERY_INLINE static bool fast_path(const hash_table& /*table*/, location /*home*/,
                                          SlowPath slow_path) {
      return slow_path();
    }
  };

 private:
  /// Returns the count of the digest's entry, or zero if there is no such entry.
  BLOOMERY_INLINE static std::uint64_t members_at(const hash_table& table, location home) {
    const word own_slot = member_slot(home);
    std::uint64_t members = 0;
    for_each_slot<packed>(table, home, [&](word slot) BLOOMERY_INLINE_LAMBDA {
      members |= (slot ^ own_slot) <= 1 ? member_bit(slot) : 0;
    });
    return members;
  }

  /// Updates the header for a new entry, whose count is the `member_bit` of its digest.
  BLOOMERY_INLINE static void account_for_new_member(const hash_table& table, location home) {
    account_for_new_entry(table);
    table.header().inserts += member_bit(home.fingerprint) - 1;
  }
};

}  // namespace bloomery::detail::compact
