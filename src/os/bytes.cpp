// Sources and sinks of bytes, and mapped files, on any system.
#include "bloomery/bytes.hpp"

#include <algorithm>
#include <istream>
#include <ostream>
#include <stdexcept>

#include "bloomery/error.hpp"
#include "system.hpp"

namespace bloomery {
namespace {

/// Changes when a regular file's header or time does. Zero for anything else.
std::uint64_t stamp_of(const std::filesystem::path& path) noexcept {
  std::error_code error;
  // Opening a pipe disturbs its writer.
  if (!std::filesystem::is_regular_file(path, error)) return 0;
  try {
    std::array<std::byte, frame::preamble_bytes> first{};
    const std::size_t count = detail::os::file(path, detail::os::use::read).read_start(first);
    const auto changed = std::filesystem::last_write_time(path, error).time_since_epoch().count();
    return detail::xxh3(std::span(first).first(count), static_cast<std::uint64_t>(changed));
  } catch (const std::exception&) {
    return 0;  // Reading it will say why.
  }
}

}  // namespace

byte_source stream_source(std::istream& in) {
  if (in.fail()) throw std::ios_base::failure("cannot read a filter: the stream has failed");
  const auto read = [&in](std::span<std::byte> into) {
    in.read(reinterpret_cast<char*>(into.data()), static_cast<std::streamsize>(into.size()));
    if (in.bad()) throw std::ios_base::failure("cannot read the filter from its stream");
    return static_cast<std::size_t>(in.gcount());
  };
  return {read, std::nullopt};
}

byte_source memory_source(std::span<const std::byte> bytes) {
  const auto read = [rest = bytes](std::span<std::byte> into) mutable {
    const std::size_t count = std::min(into.size(), rest.size());
    std::copy_n(rest.begin(), count, into.begin());
    rest = rest.subspan(count);
    return count;
  };
  return {read, bytes.size()};
}

byte_sink memory_sink(std::span<std::byte> out, std::size_t size_bytes) {
  const auto check_room = [room = out.size()](std::size_t needed) {
    if (needed <= room) return;
    detail::fail<std::length_error>("the filter takes ", needed, " bytes, but there is room for ",
                                    room);
  };
  check_room(size_bytes);
  return [out, check_room, done = std::size_t{0}](std::span<const std::byte> bytes) mutable {
    check_room(done + bytes.size());
    std::ranges::copy(bytes, out.subspan(done).begin());
    done += bytes.size();
  };
}

void write_stream(std::ostream& out, const std::function<void(const byte_sink&)>& write) {
  write([&out](std::span<const std::byte> bytes) {
    out.write(reinterpret_cast<const char*>(bytes.data()),
              static_cast<std::streamsize>(bytes.size()));
  });
  if (!out.flush()) throw std::ios_base::failure("cannot write the filter to its stream");
}

void write_file(const std::filesystem::path& path,
                const std::function<void(const byte_sink&)>& write, if_exists existing) {
  detail::os::replace_file(path, write, existing, nullptr);
}

std::filesystem::path detail::os::draft_of(const std::filesystem::path& target, unsigned number) {
  const std::filesystem::path name = target.filename();
  return target.parent_path() /
         text(".bloomery-", xxh3(std::as_bytes(std::span(name.native()))), '-', number, ".tmp");
}

std::shared_ptr<detail::os::region> detail::os::file::map(use purpose) const {
  namespace interprocess = boost::interprocess;
  try {
    return std::make_shared<region>(
        *this, purpose == use::read ? interprocess::read_only : interprocess::read_write);
  } catch (const interprocess::interprocess_exception& error) {
    fail_io(std::error_code(static_cast<int>(error.get_native_error()), std::system_category()),
            "map", name_);
  }
}

frame::preamble detail::os::file::read_preamble() const {
  std::array<std::byte, frame::preamble_bytes> first{};
  return frame::parse_preamble(std::span(first).first(read_start(first)));
}

void detail::os::file::check_at(const std::filesystem::path& path, std::string_view action) const {
  if (!is_at(path)) fail_io(ENOENT, text(action, " the moved, deleted or replaced file"), path);
}

mapped_bytes map_file(const std::filesystem::path& path) {
  const detail::os::file file(path, detail::os::use::read);
  if (file.regular_size("map") == 0) return {};  // An empty file cannot be mapped.
  const std::shared_ptr<detail::os::region> region = file.map(detail::os::use::read);
  return {detail::os::bytes_of(*region), region};
}

void detail::retry_while_changing(const std::filesystem::path& path,
                                  const std::function<void()>& read) {
  for (int tries_left = 50;; --tries_left) {
    const std::uint64_t before = stamp_of(path);
    try {
      return read();
    } catch (const format_error&) {
      if (tries_left == 0 || stamp_of(path) == before) throw;
    }
  }
}

void detail::create_if_missing(const std::filesystem::path& path,
                               const std::function<void()>& create) {
  try {
    if (!std::filesystem::exists(path)) create();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::file_exists) throw;
  }
}

}  // namespace bloomery
