// The core of the compact filters: a resizable quotient filter over 64-bit digests, with
// variable-length fingerprints and counts. It is not a template, so the library compiles it once.
//
// docs/architecture.md explains the design, and src/kinds/compact/table/hash_table.hpp has the
// layout and a glossary.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "bloomery/descriptor.hpp"
#include "bloomery/detail/compact/compact_policy.hpp"
#include "bloomery/detail/compact/compact_settings.hpp"
#include "bloomery/detail/report_field.hpp"
#include "bloomery/max_error_rate.hpp"
#include "bloomery/optimize_for.hpp"

namespace bloomery::detail::compact {
struct filter_root;
struct filter_state;
}  // namespace bloomery::detail::compact

namespace bloomery::detail {

/// A member without a comment does for digests what the member of `basic_compact_filter` with the
/// same name does for keys. An unallocated core is empty, and its first insert allocates it with
/// the default settings.
class compact_core {
 public:
  using digest_type = digest;
  using chunk = std::span<const digest>;  ///< At most 1,024 digests.
  using section_writer = std::function<void(std::span<const word>)>;

  /// Constructs an unallocated core.
  explicit compact_core(const compact_policy& policy) noexcept;
  /// Constructs an empty core for `settings.reserved` keys. The settings must be valid.
  compact_core(const compact_policy& policy, const compact_settings& settings);
  /// Copies `other` into the storage of `policy`. Throws `format_error` if `other` is a view of
  /// damaged words and `policy` is not that of a view.
  compact_core(const compact_policy& policy, const compact_core& other);
  /// Loads a stored filter, where `section(i)` returns the words of section i. A view refers to
  /// those words, and any other core validates and copies them. A filter of release 1.1 is always
  /// converted into new tables. Throws `format_error` if the stored filter is invalid.
  compact_core(const compact_policy& policy, const descriptor& stored,
               const std::function<word_buffer(std::size_t)>& section);

  compact_core(const compact_core& other) : compact_core(other.policy_, other) {}
  compact_core(compact_core&& other) noexcept;
  compact_core& operator=(const compact_core& other) { return *this = compact_core(other); }
  compact_core& operator=(compact_core&& other) noexcept;
  ~compact_core();

  [[nodiscard]] bool contains(digest hashed) const;
  bool insert(digest hashed);
  bool insert(digest hashed, std::uint64_t copies);
  bool erase(digest hashed);
  [[nodiscard]] std::uint64_t count(digest hashed) const;
  void prefetch(digest hashed) const;

  // These write one result for each digest. `insert` and `erase` accept null for `answers`.
  void contains(chunk digests, bool* answers) const;
  void insert(chunk digests, bool* answers);
  void erase(chunk digests, bool* answers);
  void count(chunk digests, std::uint64_t* counts) const;

  /// Turns the memory cap off or on. It is off while a write-ahead log is replayed.
  void enforce_limits(bool enforced) noexcept;

  /// Gives the core tables, and never an entry array from now on. It then changes exactly as a
  /// filter of release 1.2 does. No other thread may be using the core.
  void keep_tables();

  void clear();
  void reserve(std::uint64_t keys);
  void shrink_to_fit();
  void optimize(optimize_for goal);
  /// Requires that this core and all `others` are allocated.
  void merge(std::span<const compact_core* const> others, std::optional<max_error_rate> rate_limit);

  [[nodiscard]] bool unallocated() const noexcept { return root_ == nullptr; }
  /// Locks out other threads that race to allocate this core.
  [[nodiscard]] std::unique_lock<std::mutex> lock_allocation() const {
    return std::unique_lock(allocation_mutex_);
  }
  /// Allocates with the default settings, unless the core is allocated already.
  [[gnu::cold]] void allocate();
  /// Moves the contents of `source` into this unallocated core. The caller holds `lock_allocation`.
  void adopt(compact_core&& source) noexcept;

  /// Returns the defaults if the core is unallocated.
  [[nodiscard]] compact_settings settings() const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t capacity() const;
  [[nodiscard]] std::uint64_t max_capacity() const;
  [[nodiscard]] std::uint64_t size_bytes() const noexcept;
  /// Returns the bytes of all memory that the core has asked for: its words, and everything that
  /// manages them. A view counts the words that it refers to. It takes time in proportion to the
  /// number of tables.
  [[nodiscard]] std::uint64_t heap_bytes() const;
  [[nodiscard]] double error_rate_bound() const;
  [[nodiscard]] double estimated_error_rate() const;
  [[nodiscard]] double estimated_size() const;
  /// Returns `estimated_size` if the filter has at most 65,536 slots in use and 2 MiB of words.
  /// Otherwise it reads the tables' headers and a sample of at most about that size, and is within
  /// about 1% of `estimated_size`.
  [[nodiscard]] double sampled_size() const;
  [[nodiscard]] double estimated_union_size(const compact_core& other) const;
  /// Compares the settings and every stored word.
  [[nodiscard]] bool equals(const compact_core& other) const;
  /// Appends the statistics that only a compact filter has.
  void report(std::vector<report_field>& fields) const;

  // The stored form with one section for the array or for each table. No other thread may be
  // writing.

  /// Writes the settings and the number of sections into `result`.
  void describe(descriptor& result) const;
  [[nodiscard]] std::vector<std::span<const word>> table_words() const;

  // The stored form with one section for the array or for each stripe. Other threads may be
  // writing.

  /// Returns the number of words that each section has now.
  [[nodiscard]] std::vector<std::uint64_t> stripe_word_counts() const;
  /// Passes the descriptor to `begin`, and then a copy of each section to the function that `begin`
  /// returns. It holds no lock during those calls. `description` is the filter's, whose settings
  /// and sections are brought up to date.
  void copy_stripes(descriptor description,
                    const std::function<section_writer(const descriptor&)>& begin) const;

 protected:
  [[nodiscard]] const compact_policy& allocation_policy() const noexcept { return policy_; }

 private:
  [[nodiscard]] compact::filter_root& allocated_root() {
    if (unallocated()) allocate();
    return *root_;
  }
  /// Makes `root` that of this unallocated core.
  void take_root(std::unique_ptr<compact::filter_root> root) noexcept;

  // The rarer paths of the calls on a digest. Those for an array also serve an unallocated core,
  // and start again if another thread has given the filter tables.
  bool insert_locked(digest hashed, compact::filter_state& filter);
  bool erase_locked(digest hashed, compact::filter_state& filter);
  bool erase_from_small_table(digest hashed, compact::filter_state& filter);
  [[nodiscard]] bool contains_in_array(digest hashed) const;
  bool insert_into_array(digest hashed, std::uint64_t copies);
  bool erase_from_array(digest hashed);

  compact_policy policy_;
  std::atomic<compact::filter_root*> root_ = nullptr;  ///< Owned. Null while unallocated.
  /// The state in `root_` if the filter has tables, and otherwise null.
  std::atomic<compact::filter_state*> state_ = nullptr;
  mutable std::mutex allocation_mutex_;
};

}  // namespace bloomery::detail
