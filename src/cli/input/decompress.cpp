// Implements `decompressed` as a stack of sources, each of which removes one layer of compression.
// A "member" is one complete compressed stream: a gzip member or a zstd frame.
#include "decompress.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "decoders.hpp"
#include "errors.hpp"
#include "file_signatures.hpp"

namespace bloomery::cli {
namespace {

/// A `text_source` that decompresses its upstream source, or passes uncompressed bytes through.
class decompression_layer {
 public:
  /// With `allows_compression` false, compressed input throws `bad_input`.
  decompression_layer(text_source upstream, int max_window_bits, bool allows_compression)
      : upstream_(std::move(upstream)),
        max_window_bits_(max_window_bits),
        allows_compression_(allows_compression) {}

  std::size_t operator()(std::span<char> out) {
    if (buffer_.empty()) {  // The first call detects the format.
      buffer_.resize(buffer_bytes);
      if (begin_member() && !allows_compression_) {
        detail::fail<bad_input>("this is compressed too many times");
      }
    }
    if (signature_ != nullptr) return read_compressed(out);
    if (unread_.empty()) return at_eof_ ? 0 : upstream_(out);
    const std::size_t count = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(count);
    return count;
  }

 private:
  static constexpr std::size_t buffer_bytes = std::size_t{128} << 10;

  /// Prepares to decode the member that begins at `unread_`. Returns false if the bytes there are
  /// in no known binary format, and throws `bad_input` for an unsupported format. Waits for more
  /// input only while the bytes could still become a magic number.
  bool begin_member() {
    while (!at_eof_ && is_partial_signature(unread_)) refill();
    const file_signature* const next = find_file_signature(unread_);
    if (next == nullptr) return false;
    if (next->compression == codec::unsupported) {
      detail::fail<bad_input>("this is ", next->name, "; ", next->advice);
    }
    if (signature_ == nullptr || signature_->compression != next->compression) {
      decode_ = next->compression == codec::gzip ? make_gzip_decoder()
                                                 : make_zstd_decoder(max_window_bits_);
    }
    signature_ = next;
    in_member_ = true;
    return true;
  }

  /// Appends one read from upstream to `unread_`.
  void refill() {
    const std::size_t leftover = unread_.size();
    if (leftover != 0) std::memmove(buffer_.data(), unread_.data(), leftover);
    const std::size_t count = upstream_(std::span(buffer_).subspan(leftover));
    unread_ = {buffer_.data(), leftover + count};
    at_eof_ = count == 0;
  }

  /// Decodes until there is some output, and returns its size. Returns zero after the last member.
  std::size_t read_compressed(std::span<char> out) {
    for (std::span<char> unfilled = out;;) {
      if (!in_member_) {
        // Tapes and block devices pad a file with zeros.
        unread_.remove_prefix(std::min(unread_.size(), unread_.find_first_not_of('\0')));
        if (unread_.empty() && at_eof_) return 0;
        if (!unread_.empty() && !begin_member()) {
          detail::fail<bad_input>("the ", signature_->name,
                                  " is damaged, or cut short: other bytes follow its end");
        }
      }
      if (in_member_) in_member_ = !decode_(unread_, unfilled);
      if (unfilled.size() != out.size()) return out.size() - unfilled.size();
      if (!unread_.empty()) continue;
      if (at_eof_ && in_member_) detail::fail<bad_input>("the ", signature_->name, " is cut short");
      if (!at_eof_) refill();
    }
  }

  text_source upstream_;
  int max_window_bits_;
  bool allows_compression_;
  std::vector<char> buffer_;
  std::string_view unread_;  ///< The part of `buffer_` that is not yet decoded or passed on.
  bool at_eof_ = false;      ///< `upstream_` has ended.

  /// The format of the latest member, or null if the input is not compressed.
  const file_signature* signature_ = nullptr;
  stream_decoder decode_;
  bool in_member_ = false;
};

}  // namespace

text_source decompressed(text_source raw, int max_window_bits) {
  // One layer beyond the limit only checks that what remains is not binary.
  constexpr int max_layers = 3;
  for (int layer = 0; layer <= max_layers; ++layer) {
    raw = decompression_layer(std::move(raw), max_window_bits, layer < max_layers);
  }
  return raw;
}

}  // namespace bloomery::cli
