// Attaches a file whose cells several processes update in place, through a shared memory mapping.
//
// Attaching *unseals* the file: it sets the state `mapped`, in which the cells have no checksum.
// Each process holds a shared advisory lock, which the kernel releases if the process dies. A
// detaching process that can then get the exclusive lock is the last, and *seals* the file again:
// it stores the cells' checksum, and sets the state `sealed`.
#include <chrono>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "../os/system.hpp"
#include "bloomery/detail/attachment.hpp"
#include "bloomery/detail/file/races.hpp"
#include "bloomery/detail/fixed/stored_full_counts.hpp"
#include "frame.hpp"

namespace bloomery::detail {
namespace {

namespace fs = std::filesystem;

/// Dirties every page with a compare-and-swap that changes no value, so that it is safe while other
/// processes write.
void dirty_every_page(const os::mapping& mapped) noexcept {
  const std::span words(reinterpret_cast<word*>(mapped.bytes.data()),
                        mapped.bytes.size() / sizeof(word));
  const std::size_t page_words = os::page_size() / sizeof(word);
  for (std::size_t i = 0; i < words.size(); i += page_words) {
    // If the swap fails, another process has just written to the page, which dirtied it too.
    word value = word_access::atomic::load(words[i]);
    __atomic_compare_exchange_n(&words[i], &value, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
  }
}

/// Makes the file durable, or throws. After a failed writeback Linux marks the pages as clean, and
/// the next sync would succeed without them. So a failure dirties all pages again at once, which
/// also holds them in memory for whichever process syncs next.
void sync_cells(const os::file& file, const os::mapping& mapped) {
  try {
    os::sync_mapping(file, mapped);
  } catch (const std::system_error&) {
    if (!os::try_mark_dirty(mapped)) dirty_every_page(mapped);
    throw;
  }
}

/// Seals or unseals the file, durably. The preamble changes in one write within one sector, so a
/// crash leaves either state and never a mixture.
void set_state_durably(const os::file& file, const os::mapping& mapped, frame::state state) {
  frame::preamble preamble = frame::read_preamble(file);
  preamble.file_state = state;
  preamble.body_checksum = preamble.checksum_of(
      mapped.bytes.first(preamble.header_size()).subspan(frame::preamble_bytes));
  file.write_at(0, preamble.bytes());
  sync_cells(file, mapped);
}

/// Stores the cells' checksum and seals the file, unless another process has it attached. The file
/// is opened afresh: upgrading the attachment's own lock would overlook a forked child, which
/// shares that lock.
void seal_if_last(const fs::path& path) {
  const os::file file(path, os::access_mode::read_write);
  if (!file.try_lock_exclusive()) return;
  const os::mapping mapped = os::map(file, os::access_mode::read_write);
  const std::span<const std::byte> image = mapped.bytes;
  const image_reader reader(memory_source(image));
  if (reader.sealed() || !file.is_at(path)) return;
  std::vector<std::byte> checksum;
  append_field(checksum, xxh3(std::as_bytes(reader.find_slice(0, image, false))));
  const frame::preamble preamble = frame::parse_preamble(image.first(frame::preamble_bytes));
  file.write_at(frame::preamble_bytes + preamble.descriptor_bytes, checksum);
  sync_cells(file, mapped);  // The cells and their checksum must be durable before the seal is.
  set_state_durably(file, mapped, frame::state::sealed);
}

/// Replaces `path` with a copy of itself, so that its other hard links keep their contents. Does
/// nothing while another process has a lock on the file, and the caller then tries again.
void break_hard_links(const fs::path& path) {
  std::optional<os::file> file(std::in_place, path, os::access_mode::read_write);
  if (!file->try_lock_exclusive() || !file->is_at(path)) return std::this_thread::yield();
  os::mapping mapped = os::map(*file, os::access_mode::read_only);
  os::lock_handover handover{&*file, os::lock_kind::exclusive};
  const auto write_copy = [&](const byte_sink& sink) {
    sink(mapped.bytes);
    mapped = {};
    if (!handover.next) file.reset();  // Windows cannot replace an open file.
  };
  os::replace_file(path, write_copy, if_exists::replace, &handover);
}

/// Throws `format_error` unless `stored` is a filter of `type` whose whole state is in its cells.
void check_shareable(const descriptor& stored, const descriptor& type) {
  check_opens_as(stored, type);
  if (stored.slices.empty()) {
    fail<format_error>("a filter that has no cells yet cannot be attached");
  }
  stored_full_counts::check_nothing_follows(stored);
  if (!stored.parameters.empty()) {
    fail<format_error>(
        "the filter has counts of 15 or more, which processes cannot share: attach it as a "
        "counting_filter, which logs its changes");
  }
}

class mapped_attachment final : public attachment {
 public:
  explicit mapped_attachment(const fs::path& path)
      : path_(path), absolute_path_(path.empty() ? path : fs::absolute(path)) {}
  mapped_attachment(const mapped_attachment&) = delete;
  mapped_attachment& operator=(const mapped_attachment&) = delete;

  ~mapped_attachment() override {
    // Unmapping and closing release this process's shared lock.
    mapping_ = {};
    file_.reset();
    try {
      if (!words_.empty()) seal_if_last(absolute_path_);
    } catch (const std::exception&) {
      // The file stays unsealed, as a crash would have left it, and still opens.
    }
  }

  /// Locks, maps and unseals the file. Returns false if the caller has to start again: another
  /// process replaced the file, or this call did, to apply a log or to break hard links.
  bool try_attach(const descriptor& type, verify check, const std::function<void()>& apply_log) {
    const os::file& file = file_.emplace(path_, os::access_mode::read_write);
    static_cast<void>(file.regular_size("attach"));  // Refuses other types of file.
    if (file.is_remote()) {
      fail_io(ENOTSUP,
              "share cells on a network file system, where hosts overwrite each other's pages; "
              "attach a plain filter, which logs its changes, to",
              path_);
    }
    const bool has_links = file.has_hard_links();
    const bool has_links_and_no_users = has_links && file.try_lock_exclusive();
    if (has_links_and_no_users) file.unlock();
    file.lock_shared();
    if (!file.is_at(absolute_path_)) return false;
    // An empty file cannot be mapped. The reader below refuses it.
    if (file.regular_size("attach") != 0) mapping_ = os::map(file, os::access_mode::read_write);
    const std::span<const std::byte> image = mapping_.bytes;
    bool logged = false;
    bool has_cell_checksums = false;
    const std::span<const word> cells = read_with_retry(absolute_path_, [&] {
      const image_reader reader(memory_source(image));
      description_ = reader.description();
      logged = reader.logged();
      has_cell_checksums = reader.sealed();
      if (logged) {
        // The other checks wait until the log is applied: it may allocate the cells, or take all
        // counts below 15.
        check_opens_as(description_, type);
        return std::span<const word>();
      }
      check_shareable(description_, type);
      // A sealed file that has hard links is copied below, so it needs no blocks reserved.
      if (!has_links || !has_cell_checksums) file.reserve_blocks();
      return reader.find_slice(0, image, check == verify::yes);
    });
    // Hard links are broken only if nobody has the file attached. A link that was made during an
    // attachment stays, because all processes have to map the same file.
    if (logged || has_links_and_no_users || (has_links && has_cell_checksums)) {
      mapping_ = {};
      file_.reset();
      logged ? apply_log() : break_hard_links(absolute_path_);
      return false;
    }
    words_ = {const_cast<word*>(cells.data()), cells.size()};
    // The new state must be durable before any cell changes, or a crash would look like damage.
    set_state_durably(file, mapping_, frame::state::mapped);
    return file.is_at(absolute_path_);
  }

  [[nodiscard]] const descriptor& description() const noexcept override { return description_; }
  [[nodiscard]] std::span<word> words() const noexcept override { return words_; }

  void sync() override {
    const std::scoped_lock lock(sync_mutex_);
    sync_cells(*file_, mapping_);
    file_->check_at(absolute_path_, "sync");
  }

 private:
  fs::path path_;           ///< As the caller spelled it, for error messages.
  fs::path absolute_path_;  ///< Stays valid if the working directory changes.
  std::optional<os::file> file_;
  os::mapping mapping_;
  descriptor description_;
  std::span<word> words_;  ///< The cells within `mapping_`. Empty if `try_attach` stopped early.
  /// The kernel reports a writeback error to only one sync. No other thread's sync may succeed
  /// before the failed one has dirtied the pages again.
  std::mutex sync_mutex_;
};

}  // namespace

std::shared_ptr<attachment> attachment::open(const fs::path& path, const descriptor& type,
                                             verify check, const std::function<void()>& apply_log) {
  constexpr int max_busy_errors = 100;
  for (int busy_errors = 0;;) {
    try {
      auto attempt = std::make_shared<mapped_attachment>(path);
      if (attempt->try_attach(type, check, apply_log)) return attempt;
    } catch (const std::system_error& error) {
      // Another process that is applying the same leftover log makes the file look attached for a
      // moment, so a "busy" error is retried.
      const bool busy = error.code() == std::errc::device_or_resource_busy;
      if (!busy || ++busy_errors == max_busy_errors) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

}  // namespace bloomery::detail
