// The process that logs to a file holds a shared lock on it, as those that map one do, so that
// saves and commands refuse it alike. It has had the lock alone first, which keeps a second one
// out.
#include "bloomery/detail/log/logged_file.hpp"

#include <array>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>

#include "bloomery/detail/chain/expiry.hpp"
#include "bloomery/detail/refused_batch.hpp"
#include "log_tail.hpp"

namespace bloomery::detail {
namespace {

/// Waits for a command that is changing the file. `path` must outlive the result.
std::shared_ptr<os::file> lock_alone(const std::filesystem::path& path) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    auto file = std::make_shared<os::file>(path, os::use::update);
    static_cast<void>(file->regular_size("attach"));
    file->lock_shared();
    const bool sealed = file->read_preamble().kept == frame::state::sealed;
    file->unlock();
    const bool alone = file->try_lock_alone();
    if (!file->is_at(path)) continue;
    if (alone) return file;
    if (!sealed) fail_io(EBUSY, "attach the file that is attached already,", path);
  }
}

class file_with_log final : public logged_file {
 public:
  file_with_log(const std::filesystem::path& path, subject filter)
      : path_(path.empty() ? path : std::filesystem::absolute(path)),
        filter_(std::move(filter)),
        file_(lock_alone(path_)) {
    os::check_replaceable(path_);
    std::shared_ptr<os::region> mapped = file_->map(os::use::read);
    image_reader reader(memory_source(os::bytes_of(*mapped)));
    filter_.load(reader);
    lifetime_ = lifetime_of(reader.description());
    mapped.reset();
    if (!reader.sealed() || file_->has_hard_links()) {
      rewrite(filter_.write);  // The old file would change under its views, or its other names.
    } else if (reader.logged()) {
      // What a crash left is never appended to, since its end may be torn. The lock is not shared
      // until the file has been replaced.
      fall_behind();
    } else {
      // Whoever takes the lock while it is being converted finds a log, and so holds it until the
      // file has been replaced.
      tail_.emplace(file_, lifetime_);
      file_->share_lock();
      check_named("attach");
    }
  }
  file_with_log(const file_with_log&) = delete;
  file_with_log& operator=(const file_with_log&) = delete;

  ~file_with_log() override {
    try {
      check_own();
      if (lags_ || !tail_->try_seal()) rewrite(filter_.write, frame::state::sealed);
      if (file_) file_->unlock();  // A forked child may have it open.
    } catch (const std::exception&) {
      // The file stays as a crash would have left it, which is sound.
    }
  }

  void change(log_record made, bool* answers) override {
    check_own();
    const std::scoped_lock held(turn_);
    make_room(made.size_bytes() + sizeof made.argument);
    const std::uint64_t before = filter_.size_bytes();
    if (made.operation == log_operation::erase) {
      erase(made, answers);
    } else {
      apply(made, answers);
      tail_->append(made);
    }
    if (filter_.size_bytes() < before && tail_->outgrows(filter_.saved_size(), 0)) try_rewrite();
  }

  void replace(const image_writer& write_changed, const std::function<void()>& make) override {
    check_own();
    const std::scoped_lock held(turn_);
    rewrite(write_changed);
    try {
      make();
    } catch (...) {
      fall_behind();
      throw;
    }
  }

  void sync() override {
    check_own();
    const std::scoped_lock held(turn_);
    if (lags_ || unconfirmed_) rewrite(filter_.write);
    if (unconfirmed_) std::rethrow_exception(unconfirmed_);
    try {
      tail_->sync();
    } catch (const std::system_error&) {
      // The system may forget the pages that it failed to write, and then report success.
      unconfirmed_ = std::current_exception();
      throw;
    }
    check_named("sync");
  }

 private:
  void check_own() const {
    if (forks_ != os::forks()) fail_io(EBUSY, "change the parent process's attached file", path_);
  }

  void check_named(std::string_view action) const {
    if (!file_) fail_io(ENOLCK, text(action, " the file whose lock was lost,"), path_);
    file_->check_at(path_, action);
  }

  /// All that can fail for want of room comes before the filter changes.
  void make_room(std::size_t bytes) {
    if (lags_) rewrite(filter_.write);
    while (!tail_->has_room(bytes)) {
      if (!tail_->extend(filter_.saved_size())) rewrite(filter_.write);
    }
  }

  /// An erase that found nothing is not logged, so that no replay can let it take another key.
  void erase(log_record& made, bool* answers) {
    std::array<bool, kernel::chunk_size> own_answers;
    if (answers == nullptr) answers = own_answers.data();
    apply(made, answers);
    append_some(made, [answers](std::size_t at) { return answers[at]; });
  }

  /// Logs the change for those of its digests whose positions are `chosen`.
  template <std::predicate<std::size_t> Chosen>
  void append_some(const log_record& made, Chosen chosen) {
    std::array<digest, kernel::chunk_size> some;
    std::size_t count = 0;
    for (std::size_t at = 0; at < made.digests.size(); ++at) {
      if (chosen(at)) some[count++] = made.digests[at];
    }
    if (count != 0) tail_->append({made.operation, std::span(some).first(count), made.argument});
  }

  void apply(log_record& made, bool* answers) {
    if (made.digests.size() == 1) return filter_.apply(made, answers);  // It fails whole.
    try {
      filter_.apply(made, answers);
    } catch (const refused_batch& refusal) {
      if (refusal.is_of(made.digests)) {
        append_some(made, [&](std::size_t at) { return refusal.finished()[at]; });
      } else {
        fall_behind();
      }
      throw;
    } catch (...) {
      fall_behind();
      throw;
    }
  }

  /// For a filter that has changes which no record tells of. Only a new image can.
  void fall_behind() noexcept {
    lags_ = true;
    try_rewrite();
  }

  void try_rewrite() noexcept {
    try {
      rewrite(filter_.write);
    } catch (const std::exception&) {
      // A later change tries again, and reports the error.
    }
  }

  /// Puts a new file in place, with the image that `write` gives. If it throws, the old one stays.
  void rewrite(const image_writer& write, frame::state state = frame::state::logged) {
    check_named("change");
    os::lock_handover locks{file_.get(), os::lock_kind::shared};
    std::optional<log_tail> next_tail;
    const auto write_and_prepare = [&](const byte_sink& sink) {
      write(sink);
      if (!locks.next) {  // Windows replaces no file that is open.
        lags_ = true;
        tail_.reset();
        file_.reset();
      } else if (state == frame::state::logged) {
        next_tail.emplace(locks.next, lifetime_);
      }
    };
    try {
      os::replace_file(path_, write_and_prepare, if_exists::replace, &locks);
      unconfirmed_ = nullptr;
    } catch (const durability_error&) {
      unconfirmed_ = std::current_exception();
    } catch (...) {
      if (!file_) {
        file_ = lock_alone(path_);
        file_->share_lock();
      }
      throw;
    }
    if (!locks.next && state == frame::state::logged) {
      locks.next = lock_alone(path_);
      next_tail.emplace(locks.next, lifetime_);
      locks.next->share_lock();
    }
    tail_ = std::move(next_tail);
    file_ = std::move(locks.next);
    lags_ = false;
  }

  std::filesystem::path path_;
  subject filter_;
  std::optional<std::chrono::milliseconds> lifetime_;
  unsigned forks_ = os::forks();

  /// Changes take turns, so that the log has them in the order in which they were made.
  std::mutex turn_;
  std::shared_ptr<os::file> file_;
  std::optional<log_tail> tail_;
  bool lags_ = false;               ///< The file does not have all that the filter has.
  std::exception_ptr unconfirmed_;  ///< Why the disk may not have all that the file has.
};

}  // namespace

std::unique_ptr<logged_file> logged_file::open(const std::filesystem::path& path, subject filter) {
  return std::make_unique<file_with_log>(path, std::move(filter));
}

}  // namespace bloomery::detail
