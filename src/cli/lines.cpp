#include "lines.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace bloomery::cli {
namespace {

// Small enough to stay in the second-level cache while its lines are split, hashed and copied.
constexpr std::size_t read_bytes = std::size_t{128} << 10;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

}  // namespace

line_reader::line_reader(text_source source) : source_(std::move(source)) {}

key_batch line_reader::next() {
  keys_.clear();
  while (keys_.empty() && !ended_) {
    if (at_nul_) {
      throw line_error(line_, "a NUL byte; keys are lines of text, so convert UTF-16 to UTF-8");
    }
    read_more();
    split_lines();
  }
  return keys_;
}

std::uint64_t line_reader::line_of(std::string_view key) const {
  const auto later_lines = std::count(key.data(), buffer_.data() + line_start_, '\n');
  return line_ - static_cast<std::uint64_t>(later_lines);
}

void line_reader::read_more() {
  if (line_start_ != 0) {
    filled_ -= line_start_;
    std::memmove(buffer_.data(), buffer_.data() + line_start_, filled_);
    line_start_ = 0;
  }
  searched_ = filled_;
  check_length(key_in({buffer_.data(), filled_}).size());
  if (buffer_.size() < filled_ + read_bytes) buffer_.resize(filled_ + read_bytes);

  const std::span<char> room = std::span(buffer_).subspan(filled_, read_bytes);
  const std::string_view fresh(room.data(), source_(room));
  ended_ = fresh.empty();
  const std::size_t clean_bytes = std::min(fresh.size(), fresh.find('\0'));
  at_nul_ = clean_bytes != fresh.size();
  filled_ += clean_bytes;
  if (ended_) buffer_[filled_++] = '\n';
}

void line_reader::split_lines() {
  const std::string_view text(buffer_.data(), filled_);
  for (std::size_t end = text.find('\n', searched_); end != std::string_view::npos;
       end = text.find('\n', line_start_)) {
    const std::string_view key = key_in({text.data() + line_start_, end - line_start_});
    // Only a line carried over from earlier reads can be too long, and that one comes first.
    check_length(key.size());
    if (!key.empty()) keys_.emplace_back(key.data(), key.size());
    line_start_ = end + 1;
    ++line_;
  }
}

inline std::string_view line_reader::key_in(std::string_view line) const {
  if (line_ == 1 && line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

inline void line_reader::check_length(std::size_t key_bytes) const {
  if (key_bytes > max_key_bytes) throw line_error(line_, "the line is longer than 16 MiB");
}

}  // namespace bloomery::cli
