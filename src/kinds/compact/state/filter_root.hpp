// Everything that an allocated compact filter owns: its settings, and either an entry array or a
// `filter_state` with tables. Also the locking by which a concurrent filter changes between them.
//
// Calls on a digest go straight to the tables, through `compact_core`'s pointer to the state, and
// come here only if that is null or their stripe turns them away. The root's lock is taken before
// any stripe's. table/hash_table.hpp has a glossary of the terms.
#pragma once

#include <atomic>
#include <concepts>
#include <memory>
#include <mutex>

#include "../resize/conversion.hpp"
#include "filter_state.hpp"

namespace bloomery::detail::compact {

/// A reader-writer lock whose readers write to no shared cache line. A writer locks the whole
/// object. A thread that only has to keep writers out locks just `mutex`.
struct root_lock {
  std::mutex mutex;
  std::atomic<bool> is_changing = false;
  /// The threads that are going through the stripes one by one. The tables stay while there are
  /// any. It rises only under `mutex`.
  std::atomic<unsigned> table_readers = 0;
  /// With more counters, a concurrent filter with few keys would pass 1,000 bytes.
  reader_epochs<8> readers;

  void lock() {
    mutex.lock();
    is_changing.store(true, std::memory_order_relaxed);  // `wait_for_readers` has the fence.
    readers.wait_for_readers();
  }
  void unlock() {
    is_changing.store(false, std::memory_order_release);
    mutex.unlock();
  }
};

struct filter_root {
  /// Splits a table that spans several stripes, and converts `contents` if `policy` calls for that.
  filter_root(const compact_policy& policy, const compact_settings& new_settings,
              filter_contents contents);

  /// Keeps writers, but not lookups, away from the settings and the array. The lock is empty in a
  /// plain filter.
  [[nodiscard]] std::unique_lock<std::mutex> lock_out_writers() const {
    return lock ? std::unique_lock(lock->mutex) : std::unique_lock<std::mutex>();
  }

  /// Calls `read` on the array, with no lock unless a writer interferes. Returns false, and does
  /// not call it, if the filter has tables.
  template <std::invocable<const entry_array&> Read>
  [[nodiscard]] bool read_array(Read read) const {
    const auto read_if_any = [&] {
      if (array) read(array);
      return static_cast<bool>(array);
    };
    if (!lock) return read_if_any();
    if (const reader_guard reader(lock->readers); reader && !lock->is_changing) {
      return read_if_any();
    }
    const std::scoped_lock exclusive(lock->mutex);
    return read_if_any();
  }

  compact_settings settings;  ///< Changed only by a `root_writer`.
  entry_array array;          ///< Null while the filter has tables.
  /// A plain filter has a state only while it has tables. A concurrent one keeps its state once it
  /// has had one, with the stripes closed, since another thread may be about to lock a stripe.
  std::unique_ptr<filter_state> state;
  std::unique_ptr<root_lock> lock;  ///< Null in a plain filter.
};

/// Read access to a whole filter, which keeps its array or its tables for as long as this lives. An
/// array is locked against writers. Tables are not: `for_each_table` locks one stripe at a time.
class root_reader {
 public:
  /// A null `root` stands for an unallocated filter, which has neither an array nor tables.
  explicit root_reader(const filter_root* root);
  root_reader(const root_reader&) = delete;
  root_reader& operator=(const root_reader&) = delete;
  ~root_reader();

  compact_settings settings;
  const entry_array* array = nullptr;
  const filter_state* state = nullptr;

 private:
  std::unique_lock<std::mutex> array_lock_;
  std::atomic<unsigned>* table_readers_ = nullptr;
};

/// Exclusive access to a whole filter, except that its tables can still be read.
class root_writer {
 public:
  /// With `array_only`, a filter that turns out to have tables is not held, and must not be
  /// changed.
  enum class scope : bool { whole_filter, array_only };

  /// `active_state` is the core's pointer to the state, which is null while there is an array.
  root_writer(filter_root& root, std::atomic<filter_state*>& active_state,
              const compact_policy& policy, scope held = scope::whole_filter);
  root_writer(const root_writer&) = delete;
  root_writer& operator=(const root_writer&) = delete;
  ~root_writer();

  /// Tells whether an array may replace the present contents, which it may not while a
  /// `root_reader` is going through the tables.
  [[nodiscard]] bool may_install_array() const noexcept {
    return root_.array || !root_.lock || root_.lock->table_readers == 0;
  }

  /// Replaces the contents and the settings. Throws `std::length_error` if the filter would grow
  /// past its memory cap, and changes nothing if it throws.
  void install(filter_contents contents, const compact_settings& settings);

 private:
  filter_root& root_;
  std::atomic<filter_state*>& active_state_;
  const compact_policy& policy_;
  std::unique_lock<root_lock> root_lock_;
  bool holds_stripes_ = false;
};

}  // namespace bloomery::detail::compact
