// The list of known magic numbers, and the matching against it.
#include "file_signatures.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

namespace bloomery::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view export_advice = "export it as text or CSV";
constexpr std::string_view convert_advice = "convert it to UTF-8";

// No text may match. So each magic number has invalid UTF-8, a run of four NULs, or a control
// character other than NUL and ^A, which separate records and fields.
constexpr auto file_signatures = std::to_array<file_signature>({
    {"\x1f\x8b", "gzip data", codec::gzip},
    {"?\xb5\x2f\xfd", "zstd data", codec::zstd},
    {"?*M\x18", "zstd data", codec::zstd},  // A skippable frame, which pzstd writes first.
    {"\xfd\x37zXZ", "xz data"},
    {"]\0\0??\xff"sv, "lzma data"},           // Of unknown length.
    {"]\0\0???????\0\0\0\0"sv, "lzma data"},  // Of less than 1 TiB.
    {"BZh?1AY&SY????^", "bzip2 data"},        // The ^ is the top of an offset below 900,000.
    {"BZh?\x17rE8P", "bzip2 data"},           // An empty file, compressed.
    {"\x04\"M\x18", "lz4 data"},
    {"\x02!L\x18", "lz4 data"},
    {"LZIP\x01?\0"sv, "lzip data"},
    {"\x89LZO", "lzop data"},
    {"\xff\x06\0\0"sv, "Snappy data"},
    {"\x1f\x9d", "data from compress"},
    {"x\x9c", "zlib data"},
    {"7z\xbc\xaf", "a 7z archive"},
    {"Rar!\x1a", "a RAR archive"},
    {"PK\x03\x04", "a zip archive or a spreadsheet", codec::unsupported,
     "unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "an Excel or other Office file", codec::unsupported, export_advice},
    {"PAR1\x15", "a Parquet file", codec::unsupported, export_advice},
    {"\xff\xfe", "UTF-16", codec::unsupported, convert_advice},
    {"\xfe\xff", "UTF-16", codec::unsupported, convert_advice},
});

/// Returns whether `bytes` and `magic` agree over the length of the shorter one.
bool matches_magic_so_far(std::string_view bytes, std::string_view magic) {
  return std::ranges::equal(magic.substr(0, bytes.size()), bytes.substr(0, magic.size()),
                            [](char expected, char actual) {
                              return expected == '^' ? static_cast<unsigned char>(actual) < 8
                                                     : expected == '?' || expected == actual;
                            });
}

}  // namespace

const file_signature* find_file_signature(std::string_view bytes) {
  for (const file_signature& signature : file_signatures) {
    if (bytes.size() >= signature.magic.size() && matches_magic_so_far(bytes, signature.magic)) {
      return &signature;
    }
  }
  // tar's magic number is far into the file, so `is_partial_signature` leaves it out: the first
  // line from a slow pipe must not wait for 257 more bytes.
  static constexpr file_signature tar{"", "a tar archive", codec::unsupported,
                                      "'tar -xOf' prints its files"};
  constexpr std::size_t offset = 253;  // The padding of a link's name precedes the magic number.
  const bool is_tar = bytes.size() > offset && bytes.substr(offset).starts_with("\0\0\0\0ustar"sv);
  return is_tar ? &tar : nullptr;
}

bool is_partial_signature(std::string_view bytes) {
  return std::ranges::any_of(file_signatures, [bytes](const file_signature& signature) {
    return bytes.size() < signature.magic.size() && matches_magic_so_far(bytes, signature.magic);
  });
}

}  // namespace bloomery::cli
