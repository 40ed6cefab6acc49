// Each process that has a file attached holds a shared lock on it, which the system takes back when
// the process dies. Whoever can have the lock alone is the last, and seals the file.
#include "bloomery/attach.hpp"

#include <chrono>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "../os/system.hpp"
#include "frame.hpp"

namespace bloomery::detail {
namespace {

namespace fs = std::filesystem;

/// Changes nothing, whatever other processes are writing.
void write_to_each_page(os::region& mapped) noexcept {
  const std::span words(static_cast<word*>(mapped.get_address()), mapped.get_size() / sizeof(word));
  const std::size_t page_words = os::region::get_page_size() / sizeof(word);
  for (std::size_t at = 0; at < words.size(); at += page_words) {
    // If the exchange fails, another's write has done the same.
    word same = word_access::atomic::load(words[at]);
    __atomic_compare_exchange_n(&words[at], &same, same, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  }
}

/// Returns once the disk has the file. After a write has failed, Linux takes its pages for clean,
/// and the next flush would succeed without them. So they are made dirty again at once, which also
/// holds them in memory for whichever process flushes next.
void flush_cells(const os::file& file, os::region& mapped) {
  try {
    file.flush(mapped);
  } catch (const std::system_error&) {
    if (!os::try_mark_dirty(mapped)) write_to_each_page(mapped);
    throw;
  }
}

/// The preamble is one write, so a crash leaves the file sealed or not, and never between.
void set_state(const os::file& file, os::region& mapped, frame::state state) {
  frame::preamble header = file.read_preamble();
  header.kept = state;
  header.index_checksum = header.checksum_of(
      os::bytes_of(mapped).first(header.header_bytes()).subspan(frame::preamble_bytes));
  file.write_at(0, header.bytes());
  flush_cells(file, mapped);
}

/// It opens the file anew, since a lock that a forked child has inherited must go on counting.
void seal_if_last(const fs::path& path) {
  const os::file file(path, os::use::update);
  if (!file.try_lock_alone()) return;
  const std::shared_ptr<os::region> mapped = file.map(os::use::update);
  const std::span<const std::byte> image = os::bytes_of(*mapped);
  const image_reader reader(memory_source(image));
  if (reader.sealed() || !file.is_at(path)) return;
  std::vector<std::byte> checksum;
  append_field(checksum, xxh3(std::as_bytes(reader.find_slice(0, image, false))));
  const frame::preamble header = frame::parse_preamble(image.first(frame::preamble_bytes));
  file.write_at(frame::preamble_bytes + header.descriptor_bytes, checksum);
  flush_cells(file, *mapped);  // The cells must reach the disk before the seal does.
  set_state(file, *mapped, frame::state::sealed);
}

/// Puts a copy of the file at `path`, so that its other names keep what they have. It is left alone
/// while another process has it in hand.
void part_from_hard_links(const fs::path& path) {
  std::optional<os::file> file(std::in_place, path, os::use::update);
  if (!file->try_lock_alone() || !file->is_at(path)) return std::this_thread::yield();
  std::shared_ptr<os::region> mapped = file->map(os::use::read);
  os::lock_handover locks{&*file, os::lock_kind::exclusive};
  const auto copy = [&](const byte_sink& sink) {
    sink(os::bytes_of(*mapped));
    mapped.reset();
    if (!locks.next) file.reset();  // Windows replaces no file that is open.
  };
  os::replace_file(path, copy, if_exists::replace, &locks);
}

/// Throws `format_error` unless processes can share the cells of `stored` as a filter of `type`.
void check_shareable(const descriptor& stored, const descriptor& type) {
  check_opens_as(stored, type);
  if (stored.slices.empty()) {
    fail<format_error>("a filter that has no cells yet cannot be attached");
  }
  stored_excess::check_nothing_follows(stored);
  if (!stored.parameters.empty()) {
    fail<format_error>(
        "the filter has counts of 15 or more, which processes cannot share: attach it as a "
        "counting_filter, which logs its changes");
  }
}

class file_attachment final : public attachment {
 public:
  explicit file_attachment(const fs::path& path)
      : name_(path), absolute_(path.empty() ? path : fs::absolute(path)) {}
  file_attachment(const file_attachment&) = delete;
  file_attachment& operator=(const file_attachment&) = delete;

  ~file_attachment() override {
    region_.reset();
    file_.reset();
    try {
      if (!words_.empty()) seal_if_last(absolute_);
    } catch (const std::exception&) {
      // The file stays as a crash would have left it, which is sound.
    }
  }

  /// False if the file has been replaced meanwhile.
  bool try_attach(const descriptor& type, verify check, const std::function<void()>& apply_log) {
    const os::file& file = file_.emplace(name_, os::use::update);
    static_cast<void>(file.regular_size("attach"));
    if (file.is_remote()) {
      fail_io(ENOTSUP,
              "share cells on a network file system, where hosts overwrite each other's pages; "
              "attach a plain filter, which logs its changes, to",
              name_);
    }
    const bool has_links = file.has_hard_links();
    const bool is_first_with_links = has_links && file.try_lock_alone();
    if (is_first_with_links) file.unlock();
    file.lock_shared();
    if (!file.is_at(absolute_)) return false;
    if (file.regular_size("attach") != 0) region_ = file.map(os::use::update);
    const std::span<const std::byte> image =
        region_ ? os::bytes_of(*region_) : std::span<const std::byte>();
    bool logged = false;
    bool sealed = false;
    const std::span<const word> found = read_steadily(absolute_, [&] {
      const image_reader reader(memory_source(image));
      description_ = reader.description();
      logged = reader.logged();
      sealed = reader.sealed();
      // A log may give the filter its first cells, or take its counts below 15.
      logged ? check_opens_as(description_, type) : check_shareable(description_, type);
      if (logged) return std::span<const word>();
      if (!has_links || !sealed) file.reserve_blocks();
      return reader.find_slice(0, image, check == verify::yes);
    });
    // A link that was made during an attachment goes on following the file.
    if (logged || is_first_with_links || (has_links && sealed)) {
      region_.reset();
      file_.reset();
      logged ? apply_log() : part_from_hard_links(absolute_);
      return false;
    }
    words_ = {const_cast<word*>(found.data()), found.size()};
    // That must be on the disk before any changed cell is.
    set_state(file, *region_, frame::state::mapped);
    return file.is_at(absolute_);
  }

  [[nodiscard]] const descriptor& description() const noexcept override { return description_; }
  [[nodiscard]] std::span<word> words() const noexcept override { return words_; }

  void sync() override {
    // Only one flush hears of a failure, and no other may pass before it has dealt with that.
    const std::scoped_lock held(flushing_);
    flush_cells(*file_, *region_);
    file_->check_at(absolute_, "sync");
  }

 private:
  fs::path name_;
  fs::path absolute_;
  std::optional<os::file> file_;
  std::shared_ptr<os::region> region_;
  descriptor description_;
  std::span<word> words_;
  std::mutex flushing_;
};

}  // namespace

mapped_words::mapped_words(std::uint64_t bit_count) {
  const auto cells = std::make_shared<storage::owned<>>(bit_count);
  view::operator=({cells->words(), cells});
}

std::shared_ptr<attachment> attachment::open(const fs::path& path, const descriptor& type,
                                             verify check, const std::function<void()>& apply_log) {
  for (int refusals = 0;;) {
    try {
      auto attempt = std::make_shared<file_attachment>(path);
      if (attempt->try_attach(type, check, apply_log)) return attempt;
    } catch (const std::system_error& error) {
      // Others who have found the same log look for a moment like the process that writes it.
      if (error.code() != std::errc::device_or_resource_busy || ++refusals == 100) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
}

}  // namespace bloomery::detail
