#include "filter_files.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "bloomery/core/error.hpp"
#include "console.hpp"
#include "location.hpp"
#include "progress.hpp"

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
  fail<std::invalid_argument>(name, " exists already; --force replaces it");
}

void read_filter_file(const std::string& path,
                      const std::function<void(const byte_source&)>& read) {
  check_is_path(path);
  const byte_source file = file_source(path);
  progress meter("loading", file.size_bytes);
  const auto read_and_count = [&](std::span<std::byte> into) {
    const std::size_t count = file.read(into);
    meter.advance(count);
    return count;
  };
  try {
    read({read_and_count, file.size_bytes});
  } catch (const format_error& error) {
    fail<format_error>(path, ": ", error.what());
  }
}

whole_filter load_whole(const std::string& path) {
  whole_filter filter;
  read_filter_file(path, [&](const byte_source& source) {
    filter = detail::file_form<whole_filter>::read(source);
  });
  return filter;
}

void save_filter(const file_handle& filter, const std::string& path, if_exists existing) {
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
  try {
    write_file(path, write, existing);
  } catch (const durability_error& late) {
    // The change was made. A status of trouble would invite a retry, which would make it twice.
    complain(detail::text("warning: ", late.what()));
  }
}

destination::destination(std::string path, if_exists existing) : path_(std::move(path)) {
  check_is_path(path_);
  if (!file_exists(path_)) return;
  if (existing == if_exists::refuse) refuse_to_replace(path_);
  lock_.emplace(path_);
}

// Without the lock, a file that has appeared meanwhile is someone else's work.
void destination::save(const file_handle& filter) const {
  save_filter(filter, path_, lock_ ? if_exists::replace : if_exists::refuse);
}

}  // namespace bloomery::cli
