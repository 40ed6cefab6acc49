// Byte sources and sinks. Those over streams and memory are implemented here, and those over files
// forward to the OS layer.
#include "bloomery/bytes.hpp"

#include <algorithm>
#include <istream>
#include <ostream>
#include <stdexcept>
#include <utility>

#include "../os/system.hpp"
#include "bloomery/error.hpp"

namespace bloomery {

byte_source file_source(const std::filesystem::path& path) { return detail::os::open_source(path); }

byte_source stream_source(std::istream& in) {
  if (in.fail()) throw std::ios_base::failure("cannot read a filter: the stream has failed");
  const auto read = [&in](std::span<std::byte> out) {
    in.read(reinterpret_cast<char*>(out.data()), static_cast<std::streamsize>(out.size()));
    if (in.bad()) throw std::ios_base::failure("cannot read the filter from its stream");
    return static_cast<std::size_t>(in.gcount());
  };
  return {read, std::nullopt};
}

byte_source memory_source(std::span<const std::byte> bytes) {
  const auto read = [unread = bytes](std::span<std::byte> out) mutable {
    const std::size_t count = std::min(out.size(), unread.size());
    std::copy_n(unread.begin(), count, out.begin());
    unread = unread.subspan(count);
    return count;
  };
  return {read, bytes.size()};
}

byte_sink memory_sink(std::span<std::byte> out, std::size_t size_bytes) {
  const auto check_fits = [capacity = out.size()](std::size_t needed) {
    if (needed <= capacity) return;
    detail::fail<std::length_error>("the filter takes ", needed, " bytes, but there is room for ",
                                    capacity);
  };
  check_fits(size_bytes);
  return [out, check_fits, written = std::size_t{0}](std::span<const std::byte> bytes) mutable {
    check_fits(written + bytes.size());
    std::ranges::copy(bytes, out.subspan(written).begin());
    written += bytes.size();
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

mapped_bytes map_file(const std::filesystem::path& path) {
  namespace os = detail::os;
  const os::file file(path, os::access_mode::read_only);
  if (file.regular_size("map") == 0) return {};  // An empty file cannot be mapped.
  os::mapping mapped = os::map(file, os::access_mode::read_only);
  return {mapped.bytes, std::move(mapped.owner)};
}

}  // namespace bloomery
