#include "records.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "numbers.hpp"

namespace bloomery::cli {
namespace {

using is = finding::is;

// Small enough to stay in the second-level cache while its lines are split, hashed and copied.
constexpr std::size_t read_bytes = std::size_t{128} << 10;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t nowhere = std::string_view::npos;

/// How files that have NUL bytes begin, and what to tell someone who gives one.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> other_files{{
    {"\xff\xfe", "a NUL byte: this is UTF-16, so convert it to UTF-8"},
    {"\xfe\xff", "a NUL byte: this is UTF-16, so convert it to UTF-8"},
    {"PAR1", "this is a Parquet file; export its column as text or CSV"},
    {"\xfd"
     "7zXZ",
     "this is xz data, and only gzip and zstd are unpacked"},
    {"BZh", "this is bzip2 data, and only gzip and zstd are unpacked"},
    {"PK\x03\x04", "this is a zip archive or a spreadsheet; unpack it, or save it as CSV"},
}};

bool ends_in_blank(std::string_view text) { return text.back() == ' ' || text.back() == '\t'; }

}  // namespace

record_reader::record_reader(text_source source, const record_format& format, skipper skip)
    : source_(std::move(source)),
      format_(format),
      skip_(std::move(skip)),
      finder_(format.field     ? field_finder(format)
              : format.column  ? csv_finder(format)
              : format.pointer ? json_finder(format)
                               : nullptr) {}

std::optional<record_batch> record_reader::next() {
  keys_.clear();
  records_.clear();
  header_ = {};
  for (split(); keys_.empty() && header_.empty(); split()) {
    if (failure_) throw record_error(*failure_);
    if (ended_) return std::nullopt;
    read_more();
  }
  return record_batch{keys_, finder_ ? records_ : keys_, header_};
}

void record_reader::read_more() {
  if (start_ != 0) {
    searched_ = filled_ -= start_;
    std::memmove(buffer_.data(), buffer_.data() + start_, filled_);
    start_ = 0;
  }
  buffer_.resize(std::max(buffer_.size(), filled_ + read_bytes + record_padding));
  if (finder_) spare_.resize(buffer_.size());

  const std::span<char> room = std::span(buffer_).subspan(filled_, read_bytes);
  const std::string_view fresh(room.data(), source_(room));
  constexpr std::size_t longest_magic = 8;
  first_bytes_ += fresh.substr(0, longest_magic - first_bytes_.size());
  filled_ += fresh.size();
  ended_ = fresh.empty();
  if (ended_) buffer_[filled_++] = format_.terminator();
}

void record_reader::split() {
  const std::string_view text(buffer_.data(), filled_);
  const char terminator = format_.terminator();
  const bool plain = !finder_ && format_.integer_bits == 0 && !format_.nul_separated;
  const auto next_nul = [&] { return terminator == '\0' ? nowhere : text.find('\0', searched_); };
  for (std::size_t nul = next_nul(); !failure_ && header_.empty();) {
    const std::size_t end = std::min(filled_, text.find(terminator, searched_));
    if (discarding_) [[unlikely]] {
      if (end == filled_) return void(start_ = searched_ = end);
      discarding_ = false;
      begin_after(end);
      if (nul < searched_) nul = next_nul();
    } else if (nul < end) [[unlikely]] {
      refuse_nul();
    } else if (end - start_ > max_record_bytes && text_until(end).size() > max_record_bytes) {
      abandon("the record is longer than 16 MiB");
    } else if (end != filled_) [[likely]] {
      take(end);
      if (plain) take_plain_lines(text.substr(0, nul));
    } else if (ended_ && inner_lines_ != 0) {
      abandon("a quote is never closed");
    } else {
      return void(searched_ = end);
    }
  }
}

inline std::string_view record_reader::text_until(std::size_t end) const {
  std::string_view text(buffer_.data() + start_, end - start_);
  if (format_.nul_separated) return text;
  if (line_ == 1 && text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

inline void record_reader::take(std::size_t end) {
  const std::string_view text = text_until(end);
  if (text.empty()) {
    // A blank line.
  } else if (finder_ || format_.integer_bits != 0) {
    if (!find_key(text, end)) return;
  } else {
    keys_.emplace_back(text.data(), text.size());
    if (ends_in_blank(text) && first_padded_line_ == 0) first_padded_line_ = line_;
  }
  begin_after(end);
}

/// Takes lines that need no second look in a tight loop. They follow another line of the
/// same read, so none is the first or too long.
inline void record_reader::take_plain_lines(std::string_view text) {
  static_assert(read_bytes <= max_record_bytes);
  const std::size_t keys_before = keys_.size();
  std::size_t start = start_;
  for (std::size_t end = 0; (end = text.find('\n', start)) != nowhere; start = end + 1) {
    std::string_view line(text.data() + start, end - start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.empty() || ends_in_blank(line)) break;
    keys_.emplace_back(line.data(), line.size());
  }
  start_ = searched_ = start;
  line_ += keys_.size() - keys_before;
}

/// False unless the record is done with, and ends at `end`.
bool record_reader::find_key(std::string_view text, std::size_t end) {
  finding found{is::key, text};
  if (finder_) {
    const auto is_space = [](char each) { return each == ' ' || each == '\t' || each == '\r'; };
    if (std::all_of(text.begin(), text.end(), is_space)) return true;
    found = finder_->find({text, {text.data(), &buffer_[end] + 1}, &spare_[start_]});
  }
  switch (found.what) {
    case is::key:
      try {
        if (format_.integer_bits != 0)
          static_cast<void>(parse_integer(found.text, format_.integer_bits));
      } catch (const std::invalid_argument& no_integer) {
        return refuse(no_integer.what()), true;
      }
      keys_.push_back(found.text);
      records_.push_back(text);
      return true;
    case is::header:
      header_ = text;
      return true;
    case is::unfinished:
      ++inner_lines_;
      searched_ = end + 1;
      return false;
    case is::malformed:
      return abandon(found.text), false;
    case is::keyless:
    case is::hopeless:
      return refuse(found.text, found.what == is::keyless), true;
    case is::blank:
      break;
  }
  return true;
}

inline void record_reader::begin_after(std::size_t end) {
  start_ = searched_ = end + 1;
  line_ += 1 + std::exchange(inner_lines_, 0);
}

void record_reader::refuse_nul() {
  for (const auto& [magic, advice] : other_files) {
    if (first_bytes_.starts_with(magic)) return refuse(advice, false);
  }
  abandon("a NUL byte; -z reads NUL-separated records, and UTF-16 has to be converted to UTF-8");
}

/// Only the record's first line is given up: a stray quote must not take good lines with it.
void record_reader::abandon(std::string_view reason) {
  refuse(reason);
  if (finder_) finder_->abandon();
  discarding_ = true;
  inner_lines_ = 0;
  searched_ = start_;
}

void record_reader::refuse(std::string_view reason, bool skippable) {
  record_error error(line_, reason, skippable);
  if (skip_ && skippable) return skip_(error);
  failure_ = std::move(error);
}

}  // namespace bloomery::cli
