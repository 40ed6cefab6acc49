// Each process that has a file attached holds a shared lock on it, which the system takes back when
// the process dies. Whoever can have the lock alone is the last, and seals the file.
#include "bloomery/attach.hpp"

#include <chrono>
#include <exception>
#include <optional>
#include <thread>

#include "../os/system.hpp"
#include "frame.hpp"

namespace bloomery::detail {
namespace {

namespace fs = std::filesystem;

/// The preamble is one write, so a crash leaves the file sealed or not, and never between.
void set_state(const os::file& file, std::span<const std::byte> image, frame::state state) {
  frame::preamble header = file.read_preamble();
  header.kept = state;
  header.index_checksum =
      header.checksum_of(image.first(header.header_bytes()).subspan(frame::preamble_bytes));
  file.write_at(0, header.bytes());
  file.flush();
}

/// It opens the file anew, since a lock that a forked child has inherited must go on counting.
void seal_if_last(const fs::path& path) {
  const os::file file(path, os::use::update);
  if (!file.try_lock_alone()) return;
  // On SMB, the lock shuts out every other descriptor.
  const std::shared_ptr<os::region> mapped = file.map(os::use::read);
  const std::span<const std::byte> image = os::bytes_of(*mapped);
  const image_reader reader(memory_source(image));
  if (reader.sealed() || !file.is_at(path)) return;
  std::vector<std::byte> checksum;
  append_field(checksum, xxh3(std::as_bytes(reader.find_slice(0, image, false))));
  const frame::preamble header = frame::parse_preamble(image.first(frame::preamble_bytes));
  file.write_at(frame::preamble_bytes + header.descriptor_bytes, checksum);
  file.flush();  // The cells must reach the disk before the seal does.
  set_state(file, image, frame::state::sealed);
}

/// Processes cannot share the counts of full counters, so a file that has some is saved again
/// without, and those counters stick. It is left alone while another process has it in hand.
void drop_excess(const fs::path& path, const descriptor& type) {
  std::optional<os::file> file(std::in_place, path, os::use::update);
  if (!file->try_lock_alone() || !file->is_at(path)) return std::this_thread::yield();
  std::shared_ptr<os::region> mapped = file->map(os::use::read);
  const std::span<const std::byte> image = os::bytes_of(*mapped);
  const image_reader reader(memory_source(image));
  check_opens_as(reader.description(), type);
  if (reader.logged() || reader.description().parameters.empty()) return;
  stored_excess::check_nothing_follows(reader.description());
  const std::array words{reader.find_slice(0, image, true)};
  write_file(path, [&](const byte_sink& sink) {
    write_image(stored_excess::removed_from(reader.description()), words, sink);
    mapped.reset();
#ifdef _WIN32
    file.reset();  // Windows replaces no file that is open, and so needs no lock for that.
#endif
  });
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
    const bool empty = file.regular_size("attach") == 0;
    file.lock_shared();
    if (!empty) region_ = file.map(os::use::update);
    const std::span<const std::byte> image =
        empty ? std::span<const std::byte>() : os::bytes_of(*region_);
    bool logged = false;
    const std::span<const word> found = read_steadily(absolute_, [&] {
      const image_reader reader(memory_source(image));
      description_ = reader.description();
      logged = reader.logged();
      check_opens_as(description_, type);
      if (description_.slices.empty()) {
        fail<format_error>("a filter that has no cells yet cannot be attached");
      }
      file.fill_holes();
      return reader.find_slice(0, image, check == verify::yes);
    });
    if (logged || !description_.parameters.empty()) {
      region_.reset();
      file_.reset();
      logged ? apply_log() : drop_excess(name_, type);
      return false;
    }
    words_ = {const_cast<word*>(found.data()), found.size()};
    // That must be on the disk before any changed cell is.
    set_state(file, image, frame::state::mapped);
    return file.is_at(absolute_);
  }

  [[nodiscard]] const descriptor& description() const noexcept override { return description_; }
  [[nodiscard]] std::span<word> words() const noexcept override { return words_; }

  void sync() override {
    file_->flush(*region_);
    if (!file_->is_at(absolute_))
      fail_io(ENOENT, "sync the moved, deleted or replaced file", name_);
  }

 private:
  fs::path name_;
  fs::path absolute_;
  std::optional<os::file> file_;
  std::shared_ptr<os::region> region_;
  descriptor description_;
  std::span<word> words_;
};

}  // namespace

shared_words::shared_words(std::uint64_t bit_count) {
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
