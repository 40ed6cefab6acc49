#include "filter_files.hpp"

#include <algorithm>
#include <utility>

#include "../terminal/console.hpp"
#include "../terminal/progress.hpp"
#include "bloomery/any_filter.hpp"
#include "bloomery/file.hpp"
#include "location.hpp"

namespace bloomery::cli {

using detail::fail;

void check_is_path(const std::string& name) {
  if (is_url(name)) fail<std::invalid_argument>(name, " is a URL, but a file is needed here");
}

bool file_exists(const std::string& name) {
  std::error_code error;
  const bool found = std::filesystem::exists(name, error);
  if (error) detail::fail_io(error.value(), "open", name);
  return found;
}

void refuse_to_replace(const std::string& name) {
  fail<name_taken>(name, " exists already; --force replaces it");
}

void read_filter_file(const std::string& path,
                      const std::function<void(const byte_source&)>& read) {
  check_is_path(path);
  const auto read_and_show = [&] {
    const byte_source file = file_lock::source_of(path);
    progress meter("loading", file.size_bytes);
    const auto read_and_count = [&](std::span<std::byte> into) {
      const std::size_t count = file.read(into);
      meter.advance(count);
      return count;
    };
    read({read_and_count, file.size_bytes});
  };
  try {
    detail::retry_while_changing(path, read_and_show);
  } catch (const format_error& error) {
    fail<format_error>(path, ": ", error.what());
  }
}

opened_filter read_native(const std::string& path, bool may_map) {
  constexpr std::uint64_t small_bytes = std::uint64_t{16} << 20;  // Faster on huge pages.
  opened_filter opened;
  read_filter_file(path, [&](const byte_source& source) {
    image_reader reader(source);
    opened.sealed = reader.sealed();
    if (!may_map || reader.logged() || source.size_bytes.value_or(0) <= small_bytes) {
      opened.held = detail::core_access::of(load<any_filter<digest>>(reader)).held();
    } else {
      opened.mapped = std::make_unique<overwrite_watch>(path);
      reader.skip_rest();  // Checking the mapping would bring all of it into memory.
      opened.held = detail::core_access::of(map<any_filter<digest>>(path, verify::no)).held();
    }
    opened.logged = reader.logged();
  });
  return opened;
}

destination::destination(std::string path) : path_(std::move(path)) {
  check_is_path(path_);
  take_lock();
}

destination::destination(std::string path, if_exists existing) : path_(std::move(path)) {
  check_is_path(path_);
  if (!file_exists(path_)) return;
  if (existing == if_exists::refuse) refuse_to_replace(path_);
  take_lock();
}

/// A save needs a new file beside the old one, so it is known now whether one could work.
void destination::take_lock() {
  lock_.emplace(path_);
  detail::os::check_replaceable(path_);
}

void destination::save(const digest_filter& filter) {
  constexpr std::size_t step_bytes = std::size_t{8} << 20;  // Often enough for the meter.
  progress meter("saving", filter.size_bytes());
  const auto write = [&](const byte_sink& file) {
    filter.write([&](std::span<const std::byte> bytes) {
      for (std::size_t done = 0; done < bytes.size(); done += step_bytes) {
        const std::size_t count = std::min(step_bytes, bytes.size() - done);
        file(bytes.subspan(done, count));
        meter.advance(count);
      }
    });
  };
  detail::os::lock_handover locks{lock_ ? locked().get() : nullptr,
                                  detail::os::lock_kind::exclusive};
  try {
    // Without the lock, a file that has appeared meanwhile is someone else's work.
    detail::os::replace_file(path_, write, lock_ ? if_exists::replace : if_exists::refuse,
                             lock_ ? &locks : nullptr);
  } catch (const durability_error& late) {
    // The change was made. A status of trouble would invite a retry, which would make it twice.
    warn(late.what());
  }
  if (locks.next) lock_.emplace(std::static_pointer_cast<detail::posix_file>(locks.next));
}

}  // namespace bloomery::cli
