// zlib and libzstd are called directly: libarchive does not check gzip's checksum.
#include "decompress.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

using namespace std::string_view_literals;
using detail::fail;

/// Takes bytes off the front of `in` and room off the front of `out`. True at the end of a member.
using unpacker = std::function<bool(std::string_view& in, std::span<char>& out)>;

unpacker gzip(int /*window_bits*/) {
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* owned) {
    inflateEnd(owned);
    delete owned;
  });
  constexpr int with_gzip_header = 16;
  if (inflateInit2(stream.get(), MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  return [stream](std::string_view& in, std::span<char>& out) {
    stream->next_in = reinterpret_cast<const Bytef*>(in.data());
    stream->avail_in = static_cast<uInt>(in.size());
    stream->next_out = reinterpret_cast<Bytef*>(out.data());
    stream->avail_out = static_cast<uInt>(out.size());
    const int result = inflate(stream.get(), Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      fail<bad_input>("the gzip data is damaged: ",
                      stream->msg != nullptr ? stream->msg : zError(result));
    }
    in.remove_prefix(in.size() - stream->avail_in);
    out = out.last(stream->avail_out);
    return result == Z_STREAM_END && inflateReset(stream.get()) == Z_OK;
  };
}

unpacker zstd(int window_bits) {
  const std::shared_ptr<ZSTD_DCtx> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!stream) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(stream.get(), ZSTD_d_windowLogMax, window_bits);
  return [stream](std::string_view& in, std::span<char>& out) {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(stream.get(), &to, &from);
    if (ZSTD_isError(result) != 0) {
      fail<bad_input>("the zstd data is damaged or cannot be unpacked: ",
                      ZSTD_getErrorName(result));
    }
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    return result == 0;
  };
}

struct binary_form {
  std::string_view magic;  ///< A ? stands for any byte.
  std::string_view name;
  unpacker (*make)(int window_bits) = nullptr;
  std::string_view advice = "unpack it first, since only gzip and zstd are read";

  [[nodiscard]] bool agrees_with(std::string_view start) const {
    return std::ranges::equal(
        magic.substr(0, start.size()), start.substr(0, magic.size()),
        [](char wanted, char byte) { return wanted == '?' || wanted == byte; });
  }
};

constexpr std::string_view export_it = "export it as text or CSV";
constexpr std::string_view convert_it = "convert it to UTF-8";
constexpr auto binary_forms = std::to_array<binary_form>({
    {"\x1f\x8b", "gzip data", gzip},
    {"?\xb5\x2f\xfd", "zstd data", zstd},
    {"?*M\x18", "zstd data", zstd},  // A skippable frame, as pzstd begins with.
    {"\xfd\x37zXZ", "xz data"},
    {"]\0\0"sv, "lzma data"},
    {"BZh?1AY&SY", "bzip2 data"},
    {"BZh?\x17rE8P", "bzip2 data"},  // Of an empty file.
    {"\x04\"M\x18", "lz4 data"},
    {"\x02!L\x18", "lz4 data"},
    {"LZIP\x01", "lzip data"},
    {"\x89LZO", "lzop data"},
    {"\xff\x06\0\0"sv, "Snappy data"},
    {"\x1f\x9d", "data from compress"},
    {"x\x01", "zlib data"},
    {"x\x9c", "zlib data"},
    {"x\xda", "zlib data"},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!\x1a", "a RAR archive"},
    {"PK\x03\x04", "a zip archive or a spreadsheet", nullptr, "unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel or other Office file", nullptr, export_it},
    {"PAR1\x15", "a Parquet file", nullptr, export_it},
    {"\xff\xfe", "UTF-16", nullptr, convert_it},
    {"\xfe\xff", "UTF-16", nullptr, convert_it},
});

const binary_form* form_of(std::string_view start) {
  // Its mark comes late, and only the bytes at hand are searched: a first line must not wait.
  static constexpr binary_form tar{"", "a tar archive", nullptr, "'tar -xOf' prints its files"};
  constexpr std::size_t tar_mark = 257;
  for (const binary_form& each : binary_forms) {
    if (start.size() >= each.magic.size() && each.agrees_with(start)) return &each;
  }
  const bool is_tar = start.size() > tar_mark && start[tar_mark - 1] == '\0' &&
                      start.substr(tar_mark).starts_with("ustar");
  return is_tar ? &tar : nullptr;
}

/// Takes one layer of packing off, or passes text on as it is.
class unpacking_source {
 public:
  unpacking_source(text_source raw, int window_bits, bool may_unpack)
      : raw_(std::move(raw)), window_bits_(window_bits), may_unpack_(may_unpack) {}

  std::size_t operator()(std::span<char> room) {
    if (buffer_.empty()) {
      buffer_.resize(std::size_t{128} << 10);
      if (begin_member() && !may_unpack_) fail<bad_input>("this is packed too many times over");
    }
    if (form_ != nullptr) return read_packed(room);
    if (unread_.empty()) return ended_ ? 0 : raw_(room);
    const std::size_t count = unread_.copy(room.data(), room.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  /// False if the next bytes are text. Waits for more only while they could still be anything else.
  bool begin_member() {
    const auto undecided = [this](const binary_form& each) {
      return unread_.size() < each.magic.size() && each.agrees_with(unread_);
    };
    while (!ended_ && std::ranges::any_of(binary_forms, undecided)) read_more();
    const binary_form* const next = form_of(unread_);
    if (next == nullptr) return false;
    if (next->make == nullptr) fail<bad_input>("this is ", next->name, "; ", next->advice);
    if (form_ == nullptr || form_->make != next->make) unpack_ = next->make(window_bits_);
    form_ = next;
    in_member_ = true;
    return true;
  }

  void read_more() {
    const std::size_t kept = unread_.size();
    if (kept != 0) std::memmove(buffer_.data(), unread_.data(), kept);
    const std::size_t count = raw_(std::span(buffer_).subspan(kept));
    unread_ = {buffer_.data(), kept + count};
    ended_ = count == 0;
  }

  std::size_t read_packed(std::span<char> room) {
    for (std::span<char> left = room;;) {
      if (!in_member_) {
        // Tapes and block devices pad a file with zeros.
        unread_.remove_prefix(std::min(unread_.size(), unread_.find_first_not_of('\0')));
        if (unread_.empty() && ended_) return 0;
        if (!unread_.empty() && !begin_member()) {
          fail<bad_input>("the ", form_->name,
                          " is damaged, or cut short: other bytes follow its end");
        }
      }
      if (in_member_) in_member_ = !unpack_(unread_, left);
      if (left.size() != room.size()) return room.size() - left.size();
      if (!unread_.empty()) continue;
      if (ended_ && in_member_) fail<bad_input>("the ", form_->name, " is cut short");
      if (!ended_) read_more();
    }
  }

  text_source raw_;
  int window_bits_;
  bool may_unpack_;
  std::vector<char> buffer_;
  std::string_view unread_;
  bool ended_ = false;

  const binary_form* form_ = nullptr;
  unpacker unpack_;
  bool in_member_ = false;
};

}  // namespace

text_source decompressed(text_source raw, int window_bits) {
  constexpr int most_layers = 3;
  for (int layer = 0; layer <= most_layers; ++layer) {
    raw = unpacking_source(std::move(raw), window_bits, layer < most_layers);
  }
  return raw;
}

std::string_view binary_name(std::string_view start) {
  const binary_form* const form = form_of(start);
  return form == nullptr ? "" : form->name;
}

}  // namespace bloomery::cli
