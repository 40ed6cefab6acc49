#include "bloomery/io/archive.hpp"

#include <algorithm>
#include <vector>

#include <boost/archive/archive_exception.hpp>
#include <boost/archive/iterators/dataflow_exception.hpp>

#include "bloomery/core/error.hpp"

namespace bloomery::detail {
namespace {

// A multiple of three, so that only the last chunk's Base64 in text archives needs padding.
constexpr std::size_t chunk_bytes = std::size_t{48} << 10;

/// Hands out an archive's chunks in pieces of any size.
class chunk_reader {
 public:
  explicit chunk_reader(const archive_port& port) : port_(port) { port.size(unread_); }

  void check_ended() const {
    if (const std::uint64_t more = unread_ + rest_.size(); more != 0) {
      fail<format_error>("the archive is damaged: it gives its filter ", more, " bytes too many");
    }
  }

  std::size_t read(std::span<std::byte> into) {
    std::size_t done = 0;
    while (done < into.size() && (!rest_.empty() || next_chunk())) {
      const std::size_t count = std::min(rest_.size(), into.size() - done);
      std::copy_n(rest_.begin(), count, &into[done]);
      rest_ = rest_.subspan(count);
      done += count;
    }
    return done;
  }

 private:
  bool next_chunk() {
    if (unread_ == 0) return false;
    chunk_.resize(std::min<std::uint64_t>(unread_, chunk_bytes));
    port_.chunk(chunk_);
    unread_ -= chunk_.size();
    rest_ = chunk_;
    return true;
  }

  const archive_port& port_;
  std::uint64_t unread_ = 0;
  std::vector<std::byte> chunk_;
  std::span<const std::byte> rest_;
};

}  // namespace

void write_chunks(const archive_port& port, std::uint64_t size_bytes,
                  const std::function<void(const byte_sink&)>& write) {
  port.size(size_bytes);
  std::vector<std::byte> chunk;
  write([&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const std::span<const std::byte> part =
          bytes.first(std::min(bytes.size(), chunk_bytes - chunk.size()));
      chunk.insert(chunk.end(), part.begin(), part.end());
      bytes = bytes.subspan(part.size());
      if (chunk.size() < chunk_bytes) continue;
      port.chunk(chunk);
      chunk.clear();
    }
  });
  if (!chunk.empty()) port.chunk(chunk);
}

void read_chunks(const archive_port& port, unsigned version,
                 const std::function<void(image_reader&)>& read) {
  // Boost 1.74 would let a newer version through.
  if (version != archive_version) {
    fail<format_error>("the archive holds a filter of class version ", version, ", ",
                       version > archive_version ? "newer than" : "not", " the version ",
                       archive_version, " that this library reads");
  }
  try {
    chunk_reader chunks(port);
    // The claimed size is not passed on: until the bytes arrive, it justifies no memory.
    image_reader reader(
        {[&](std::span<std::byte> into) { return chunks.read(into); }, std::nullopt});
    read(reader);
    chunks.check_ended();
  } catch (const boost::archive::archive_exception& error) {
    fail<format_error>("the archive is damaged or cut short: ", error.what());
  } catch (const boost::archive::iterators::dataflow_exception& error) {
    fail<format_error>("the archive is damaged or cut short: ", error.what());
  }
}

}  // namespace bloomery::detail
