// Keeps a file in step with a filter in memory: appends each change to the write-ahead log, and
// writes a new snapshot when the log is full or a change cannot be logged. logged_file.hpp defines
// a snapshot, and frame.hpp the states `sealed`, `mapped` and `logged`.
//
// Locking: a process first takes the file's exclusive advisory lock, which keeps out any second
// attachment, and then downgrades it to a shared lock. Processes that map a file's cells hold a
// shared lock too, so saves and `bloomery` commands detect both kinds of attachment in the same
// way.
#include "bloomery/detail/log/logged_file.hpp"

#include <array>
#include <chrono>
#include <concepts>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "../os/system.hpp"
#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "frame.hpp"
#include "log_writer.hpp"

namespace bloomery::detail {
namespace {

/// Opens the file with its exclusive lock. Waits for a command that is changing the file, and
/// throws if the file is attached. `path` must outlive the result.
std::shared_ptr<os::file> open_exclusively(const std::filesystem::path& path) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    auto file = std::make_shared<os::file>(path, os::access_mode::read_write);
    static_cast<void>(file->regular_size("attach"));  // Refuses other types of file.
    file->lock_shared();  // Blocks on a command's exclusive lock, but not on an attachment's.
    const bool sealed = frame::read_preamble(*file).file_state == frame::state::sealed;
    file->unlock();
    const bool locked = file->try_lock_exclusive();
    if (!file->is_at(path)) continue;  // The file was replaced meanwhile.
    if (locked) return file;
    if (!sealed) fail_io(EBUSY, "attach the file that is attached already,", path);
  }
}

class logged_file_impl final : public logged_file {
 public:
  logged_file_impl(const std::filesystem::path& path, filter_callbacks filter)
      : path_(path.empty() ? path : std::filesystem::absolute(path)),
        filter_(std::move(filter)),
        file_(open_exclusively(path_)) {
    os::check_replaceable(path_);
    os::mapping mapped = os::map(*file_, os::access_mode::read_only);
    image_reader reader(memory_source(mapped.bytes));
    const bool changed_kind = filter_.load(reader);
    lifetime_ = lifetime_of(reader.description());
    mapped = {};
    if (!reader.sealed() || file_->has_hard_links()) {
      // A log cannot be added to this file. Either a crash left it `mapped`, with no checksum of
      // its cells, or it has hard links, which must keep their contents.
      write_snapshot(filter_.write);
    } else if (reader.logged() || changed_kind) {
      // A log that a crash left is never appended to, since its end may be torn. Nor may a log
      // follow the snapshot of another kind of filter. The lock stays exclusive until a new
      // snapshot is written. On a full disk, lookups work in the meantime.
      mark_file_stale();
    } else {
      // The downgrade is not atomic. Another attachment that gets the lock in between finds the
      // `logged` state, and so replaces the file before it shares the lock. `check_file_is_at_path`
      // then throws.
      log_.emplace(file_, lifetime_);
      file_->downgrade_lock();
      check_file_is_at_path("attach");
    }
  }
  logged_file_impl(const logged_file_impl&) = delete;
  logged_file_impl& operator=(const logged_file_impl&) = delete;

  ~logged_file_impl() override {
    try {
      check_not_forked();
      if (file_is_stale_ || !log_->try_seal()) write_snapshot(filter_.write, frame::state::sealed);
      if (file_) file_->unlock();  // Closing would not unlock it while a forked child has it open.
    } catch (const std::exception&) {
      // The file stays as a crash would have left it, and can be recovered.
    }
  }

  void change(log_record record, bool* answers) override {
    check_not_forked();
    const std::scoped_lock lock(mutex_);
    // Applying the record can add an argument to it: the time, for an expiring filter.
    reserve_log_space(record.size_bytes() + sizeof record.argument);
    const std::uint64_t size_before = filter_.size_bytes();
    if (record.operation == log_operation::erase) {
      erase_and_log(record, answers);
    } else {
      apply_to_filter(record, answers);
      log_->append(record);
    }
    const bool filter_shrank = filter_.size_bytes() < size_before;
    if (filter_shrank && log_->is_oversized(filter_.saved_size(), 0)) try_write_snapshot();
  }

  void replace(const write_callback& write_changed,
               const std::function<void()>& change_in_memory) override {
    check_not_forked();
    const std::scoped_lock lock(mutex_);
    write_snapshot(write_changed);
    try {
      change_in_memory();
    } catch (...) {
      mark_file_stale();
      throw;
    }
  }

  void sync() override {
    check_not_forked();
    const std::scoped_lock lock(mutex_);
    if (file_is_stale_ || sync_error_) write_snapshot(filter_.write);
    if (sync_error_) std::rethrow_exception(sync_error_);
    try {
      log_->sync();
    } catch (const std::system_error&) {
      // After a failed fsync the kernel may drop the dirty pages, and a retry would then report
      // success. So only a new snapshot, which writes everything again, clears the error.
      sync_error_ = std::current_exception();
      throw;
    }
    check_file_is_at_path("sync");
  }

 private:
  /// Throws in a forked child, which shares the log with its parent but not the filter.
  void check_not_forked() const {
    if (fork_generation_ != os::fork_generation()) {
      fail_io(EBUSY, "change the parent process's attached file", path_);
    }
  }

  void check_file_is_at_path(std::string_view action) const {
    if (!file_) fail_io(ENOLCK, text(action, " the file whose lock was lost,"), path_);
    file_->check_at(path_, action);
  }

  /// Does all the I/O that a record needs before the filter changes, so that a full disk cannot
  /// leave a change in the filter that is missing from the log.
  void reserve_log_space(std::size_t record_size) {
    if (file_is_stale_) write_snapshot(filter_.write);
    while (!log_->can_append(record_size)) {
      if (!log_->extend(filter_.saved_size())) write_snapshot(filter_.write);
    }
  }

  /// Logs only the erases that found their key. In a replay, an erase that had found nothing might
  /// match and remove another key.
  void erase_and_log(log_record& record, bool* answers) {
    std::array<bool, kernel::chunk_size> answer_buffer;
    if (answers == nullptr) answers = answer_buffer.data();
    apply_to_filter(record, answers);
    log_digests_if(record, [answers](std::size_t i) { return answers[i]; });
  }

  /// Appends a copy of `record` that has only the digests whose index satisfies `is_included`.
  template <std::predicate<std::size_t> IsIncluded>
  void log_digests_if(const log_record& record, IsIncluded is_included) {
    std::array<digest, kernel::chunk_size> included;
    std::size_t count = 0;
    for (std::size_t i = 0; i < record.digests.size(); ++i) {
      if (is_included(i)) included[count++] = record.digests[i];
    }
    if (count != 0) {
      log_->append({record.operation, std::span(included).first(count), record.argument});
    }
  }

  /// Changes the filter. If a batch throws after changing some of its keys, the file gets those
  /// changes before the exception goes on: by logging those keys if the exception names them, and
  /// otherwise by a new snapshot.
  void apply_to_filter(log_record& record, bool* answers) {
    // The change of one key either happens or leaves the filter as it was.
    if (record.digests.size() == 1) return filter_.apply(record, answers);
    try {
      filter_.apply(record, answers);
    } catch (const refused_batch& refusal) {
      if (refusal.is_of(record.digests)) {
        log_digests_if(record, [&](std::size_t i) { return refusal.finished()[i]; });
      } else {
        mark_file_stale();
      }
      throw;
    } catch (...) {
      mark_file_stale();
      throw;
    }
  }

  /// Notes that the file needs a new snapshot before any further record, and tries to write it now.
  void mark_file_stale() noexcept {
    file_is_stale_ = true;
    try_write_snapshot();
  }

  void try_write_snapshot() noexcept {
    try {
      write_snapshot(filter_.write);
    } catch (const std::exception&) {
      // The next change that needs the snapshot tries again, and reports the error.
    }
  }

  /// Atomically replaces the file with the image that `write` produces, and starts an empty log
  /// unless `state` is `sealed`. If this throws, the old file is still in place, except on Windows
  /// when the new file cannot be reopened. After that failure, every change and sync throws.
  void write_snapshot(const write_callback& write, frame::state state = frame::state::logged) {
    check_file_is_at_path("change");
    os::lock_handover handover{file_.get(), os::lock_kind::shared};
    std::optional<log_writer> next_log;
    const auto write_new_file = [&](const byte_sink& sink) {
      write(sink);
      if (!handover.next) {  // Windows cannot replace an open file, so the old file is closed.
        file_is_stale_ = true;
        log_.reset();
        file_.reset();
      } else if (state == frame::state::logged) {
        next_log.emplace(handover.next, lifetime_);
      }
    };
    try {
      os::replace_file(path_, write_new_file, if_exists::replace, &handover);
      sync_error_ = nullptr;
    } catch (const durability_error&) {  // The new file is in place, so only `sync` has to fail.
      sync_error_ = std::current_exception();
    } catch (...) {
      if (!file_) {  // Windows: take the old file back.
        file_ = open_exclusively(path_);
        file_->downgrade_lock();
      }
      throw;
    }
    if (!handover.next && state == frame::state::logged) {  // Windows: open the new file.
      handover.next = open_exclusively(path_);
      next_log.emplace(handover.next, lifetime_);
      handover.next->downgrade_lock();
    }
    log_ = std::move(next_log);
    file_ = std::move(handover.next);
    file_is_stale_ = false;
  }

  std::filesystem::path path_;
  filter_callbacks filter_;
  std::optional<std::chrono::milliseconds> lifetime_;  ///< Of an expiring filter.
  unsigned fork_generation_ = os::fork_generation();

  /// Serializes changes, so that the log has them in the order in which the filter got them. It
  /// guards the members below.
  std::mutex mutex_;
  std::shared_ptr<os::file> file_;
  std::optional<log_writer> log_;
  /// The file may differ from the filter, or has a log that must not be appended to.
  bool file_is_stale_ = false;
  /// An fsync has failed since the last snapshot, so the disk may lack some of the file.
  std::exception_ptr sync_error_;
};

}  // namespace

std::unique_ptr<logged_file> logged_file::open(const std::filesystem::path& path,
                                               filter_callbacks filter) {
  return std::make_unique<logged_file_impl>(path, std::move(filter));
}

}  // namespace bloomery::detail
