// Locks a filter file, and saves to it with a progress meter.
#include "output_file.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "../terminal/console.hpp"
#include "../terminal/progress.hpp"
#include "location.hpp"

namespace bloomery::cli {
namespace {

/// Throws `std::system_error` if the system cannot tell.
bool file_exists(const std::string& path) {
  std::error_code error;
  const bool exists = std::filesystem::exists(path, error);
  if (error) detail::fail_io(error.value(), "open", path);
  return exists;
}

}  // namespace

void refuse_to_replace(const std::string& name) {
  detail::fail<name_taken>(name, " exists already; --force replaces it");
}

output_file::output_file(std::string path) : path_(std::move(path)) {
  check_is_path(path_);
  lock();
}

output_file::output_file(std::string path, if_exists existing) : path_(std::move(path)) {
  check_is_path(path_);
  if (!file_exists(path_)) return;
  if (existing == if_exists::refuse) refuse_to_replace(path_);
  lock();
}

// A save needs to create a file beside the old one. Checking that now spares the user a long run
// that fails at its end.
void output_file::lock() {
  lock_.emplace(std::filesystem::path(path_));
  detail::os::check_replaceable(path_);
}

void output_file::save(const detail::file_filter& filter) {
  constexpr std::size_t bytes_per_update = std::size_t{8} << 20;  // Of the progress meter.
  progress meter("saving", filter.size_bytes());
  const auto write = [&](const byte_sink& file) {
    filter.write([&](std::span<const std::byte> bytes) {
      for (std::size_t done = 0; done < bytes.size(); done += bytes_per_update) {
        const std::size_t count = std::min(bytes_per_update, bytes.size() - done);
        file(bytes.subspan(done, count));
        meter.advance(count);
      }
    });
  };
  detail::os::lock_handover locks{lock_ ? locked_file().get() : nullptr,
                                  detail::os::lock_kind::exclusive};
  try {
    // We hold no lock if the file was missing. One that has appeared since is someone else's.
    detail::os::replace_file(path_, write, lock_ ? if_exists::replace : if_exists::refuse,
                             lock_ ? &locks : nullptr);
  } catch (const durability_error& error) {
    // The file has been replaced. A failing exit status would invite a retry, which would apply the
    // change twice.
    warn(error.what());
  }
  if (locks.next) lock_.emplace(locks.next);
}

}  // namespace bloomery::cli
