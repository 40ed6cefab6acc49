// Sources of bytes, and the sinks to memory and to a stream.
#include "bloomery/io/bytes.hpp"

#include <poll.h>

#include <algorithm>
#include <istream>
#include <ostream>
#include <stdexcept>

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>

#include "bloomery/core/error.hpp"
#include "posix_file.hpp"

namespace bloomery {

byte_source file_source(const std::filesystem::path& path) {
  // Opening a pipe would otherwise wait for a writer that may never come.
  const auto file = std::make_shared<detail::posix_file>(path, O_RDONLY | O_NONBLOCK, 0, path);
  const struct stat status = file->status();
  const bool is_pipe = S_ISFIFO(status.st_mode);
  pollfd writer{file->handle(), POLLIN, 0};
  constexpr int patience_ms = 1000;
  const bool silent =
      is_pipe && file->transfer("read", [&] { return ::poll(&writer, 1, patience_ms); }) == 0;
  file->check(::fcntl(file->handle(), F_SETFL, O_RDONLY), "read");

  const auto read = [file, path, unheard = silent](std::span<std::byte> into) mutable {
    std::size_t done = 0;
    while (done < into.size()) {
      const std::size_t count = file->transfer(
          "read", [&] { return ::read(file->handle(), &into[done], into.size() - done); });
      if (count == 0 && unheard) detail::fail_io(EPIPE, "find a writer for the pipe", path);
      if (count == 0) break;
      unheard = false;
      done += count;
    }
    return done;
  };
  if (!S_ISREG(status.st_mode)) return {read, std::nullopt};  // A pipe has no size.
  return {read, static_cast<std::uint64_t>(status.st_size)};
}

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

mapped_bytes map_file(const std::filesystem::path& path) {
  namespace interprocess = boost::interprocess;
  const detail::posix_file probe(path, O_RDONLY | O_NONBLOCK, 0, path);
  if (probe.regular_status("map").st_size == 0) return {};  // An empty file cannot be mapped.
  try {
    const interprocess::file_mapping file(path.c_str(), interprocess::read_only);
    auto region = std::make_shared<interprocess::mapped_region>(file, interprocess::read_only);
    return {{static_cast<const std::byte*>(region->get_address()), region->get_size()}, region};
  } catch (const interprocess::interprocess_exception& error) {
    detail::fail_io(error.get_native_error(), "map", path);
  }
}

}  // namespace bloomery
