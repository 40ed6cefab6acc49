// Wraps zlib and libzstd. They are called directly, because libarchive does not verify gzip's
// checksum.
#include "decoders.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <cstddef>
#include <memory>
#include <new>

#include "bloomery/error.hpp"
#include "errors.hpp"

namespace bloomery::cli {

stream_decoder make_gzip_decoder() {
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* state) {
    inflateEnd(state);
    delete state;
  });
  constexpr int gzip_format_flag = 16;  // Expect a gzip header, not a zlib one.
  if (inflateInit2(stream.get(), MAX_WBITS + gzip_format_flag) != Z_OK) throw std::bad_alloc();
  return [stream](std::string_view& in, std::span<char>& out) {
    stream->next_in = reinterpret_cast<const Bytef*>(in.data());
    stream->avail_in = static_cast<uInt>(in.size());
    stream->next_out = reinterpret_cast<Bytef*>(out.data());
    stream->avail_out = static_cast<uInt>(out.size());
    const int result = inflate(stream.get(), Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
      detail::fail<bad_input>("the gzip data is damaged: ",
                              stream->msg != nullptr ? stream->msg : zError(result));
    }
    in.remove_prefix(in.size() - stream->avail_in);
    out = out.last(stream->avail_out);
    return result == Z_STREAM_END && inflateReset(stream.get()) == Z_OK;
  };
}

stream_decoder make_zstd_decoder(int max_window_bits) {
  const std::shared_ptr<ZSTD_DCtx> stream(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!stream) throw std::bad_alloc();
  ZSTD_DCtx_setParameter(stream.get(), ZSTD_d_windowLogMax, max_window_bits);
  return [stream](std::string_view& in, std::span<char>& out) {
    ZSTD_inBuffer input{in.data(), in.size(), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    const std::size_t result = ZSTD_decompressStream(stream.get(), &output, &input);
    if (ZSTD_isError(result) != 0) {
      detail::fail<bad_input>("the zstd data is damaged or cannot be decompressed: ",
                              ZSTD_getErrorName(result));
    }
    in.remove_prefix(input.pos);
    out = out.subspan(output.pos);
    return result == 0;
  };
}

}  // namespace bloomery::cli
