#include "records.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "decompress.hpp"
#include "key_finder.hpp"
#include "numbers.hpp"

namespace bloomery::cli {
namespace {

using is = finding::is;

// Small enough to stay in the second-level cache while its lines are split, hashed and copied.
constexpr std::size_t read_bytes = std::size_t{128} << 10;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// The bytes that can make a line need a second look, if they are its first or its last.
constexpr std::array<bool, 256> is_edge_case = [] {
  std::array<bool, 256> bytes{};
  for (const char each : {' ', '\t', '\r', '\n', byte_order_mark.front()}) {
    bytes[static_cast<unsigned char>(each)] = true;
  }
  return bytes;
}();

std::unique_ptr<key_finder> finder_for(const record_format& format) {
  if (!format.columns.empty()) return table_finder(format);
  if (format.pointer) return json_finder(format);
  return format.field || !format.comment.empty() ? field_finder(format) : nullptr;
}

class record_reader {
 public:
  record_reader(const record_format& format, const record_listener& listener)
      : format_(format), listener_(listener), finder_(finder_for(format)) {}

  void read(const text_source& source) {
    while (!ended_) {
      read_more(source);
      try {
        split();
      } catch (bad_input& fault) {
        fault.line = line_;
        give_batch();
        throw;
      }
      give_batch();
    }
    if (finder_) finder_->finish();
  }

 private:
  void give_batch() {
    if (keys_.empty() && unkeyed_.empty()) return;
    listener_.use({.keys = keys_, .records = finder_ ? records_ : keys_, .unkeyed = unkeyed_});
    keys_.clear();
    records_.clear();
    unkeyed_.clear();
  }

  void read_more(const text_source& source) {
    if (start_ != 0) {
      searched_ = filled_ -= start_;
      std::memmove(buffer_.data(), buffer_.data() + start_, filled_);
      start_ = 0;
    }
    if (const std::size_t needed = filled_ + read_bytes + record_padding; needed > buffer_.size()) {
      buffer_.resize(needed);
      if (finder_) spare_.reset(new char[needed]);
    }
    const std::size_t count = source(std::span(buffer_).subspan(filled_, read_bytes));
    filled_ += count;
    ended_ = count == 0;
    if (ended_) buffer_[filled_++] = format_.terminator();
  }

  void split() {
    const std::string_view text(buffer_.data(), filled_);
    const char terminator = format_.terminator();
    const bool plain = !finder_ && format_.integer_bits == 0 && !format_.nul_separated;
    const bool is_list = format_.columns.empty() && !format_.pointer;
    const bool at_start = line_ == 1 && !discarding_ && !marked_;
    if (at_start && !format_.nul_separated && text.starts_with(byte_order_mark)) {
      marked_ = true;
      // A table keeps its mark, for Excel to read the output right, also if it has no header.
      if (format_.no_header) listener_.use({.header = byte_order_mark});
    }
    const auto next_nul = [&] { return terminator == '\0' ? nowhere : text.find('\0', searched_); };
    // Where a list that lacks its last line ending is joined to another, only the mark shows it.
    const auto next_mark = [&] {
      return marked_ && is_list ? text.find(byte_order_mark, start_ + 1) : nowhere;
    };
    std::size_t mark = 0;
    for (std::size_t nul = next_nul();;) {
      const std::size_t end = std::min(filled_, text.find(terminator, searched_));
      if (discarding_) [[unlikely]] {
        start_ = searched_ = end;
        if (end == filled_) return;
        discarding_ = false;
        begin_after(end);
        if (nul < searched_) nul = next_nul();
      } else if (nul < end) [[unlikely]] {
        refuse_nul(text.substr(start_));
      } else if (end - start_ > max_record_bytes && text_until(end).size() > max_record_bytes) {
        abandon("the record is longer than 16 MiB");
      } else if (end != filled_) [[likely]] {
        if (mark <= start_) mark = next_mark();
        take(std::min(end, mark));
        if (mark < end) [[unlikely]] {
          start_ = mark;
          searched_ = end;
          --line_;
        } else if (plain) {
          take_plain_lines(text.substr(0, std::min(nul, mark)));
        }
      } else if (ended_ && resume_ != 0) {
        abandon("a quote is never closed");
      } else {
        searched_ = end;
        return;
      }
    }
  }

  [[nodiscard]] std::string_view text_until(std::size_t end) const {
    std::string_view text(buffer_.data() + start_, end - start_);
    if (format_.nul_separated) return text;
    while (text.starts_with(byte_order_mark.front()) && text.starts_with(byte_order_mark)) {
      text.remove_prefix(byte_order_mark.size());
    }
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text;
  }

  void take(std::size_t end) {
    const std::string_view text = text_until(end);
    const finding found = find_key(text);
    if (!found.doubt.empty() && found.doubt.data() != std::exchange(doubt_, found.doubt.data())) {
      listener_.doubt(line_, found.doubt);
    }
    if (found.what == is::key) {
      keep(found.text, text);
    } else if (found.what == is::header) {
      const std::string header = detail::text(marked_ ? byte_order_mark : "", text, '\n');
      listener_.use({.header = header, .columns = found.text});
    } else if (found.what == is::unfinished) {
      ++inner_lines_;
      resume_ = text.size();
      searched_ = end + 1;
      return;
    } else if (found.what == is::bad) {
      skip(found.text);
    } else if (found.what == is::malformed) {
      return abandon(found.text);
    }
    begin_after(end);
  }

  /// Takes lines that need no second look in a tight loop. They follow another line of the
  /// same read, so none is too long.
  void take_plain_lines(std::string_view text) {
    static_assert(read_bytes <= max_record_bytes);
    if (start_ >= text.size()) return;
    const std::size_t keys_before = keys_.size();
    const char* const last = text.data() + text.size();
    const char* start = text.data() + start_;
    while (const void* found = std::memchr(start, '\n', static_cast<std::size_t>(last - start))) {
      const char* const end = static_cast<const char*>(found);
      if (is_edge_case[static_cast<unsigned char>(*start)]) break;
      const char* const key_end = end[-1] == '\r' ? end - 1 : end;
      if (is_edge_case[static_cast<unsigned char>(key_end[-1])]) break;
      keys_.emplace_back(start, key_end);
      start = end + 1;
    }
    start_ = searched_ = static_cast<std::size_t>(start - text.data());
    line_ += keys_.size() - keys_before;
  }

  finding find_key(std::string_view text) {
    if (text.empty()) return {is::blank};
    if (!finder_) {
      const bool padded = !format_.nul_separated && trimmed(text).size() != text.size();
      return {is::key, text, padded ? padded_line : ""};
    }
    if (std::ranges::all_of(text, is_blank)) return {is::blank};
    if (!format_.comment.empty() && text.starts_with(format_.comment)) return {is::blank};
    const bool marked = text.data() != &buffer_[start_];
    return finder_->find({text, &spare_[start_], line_, marked, resume_});
  }

  void keep(std::string_view key, std::string_view text) {
    if (key.empty()) {
      unkeyed_.push_back(text);
      return;
    }
    if (format_.integer_bits != 0 && !is_integer(key, format_.integer_bits)) {
      return skip(why_no_integer(key, format_.integer_bits));
    }
    keys_.emplace_back(key.data(), key.size());
    if (finder_) records_.emplace_back(text.data(), text.size());
  }

  void begin_after(std::size_t end) {
    start_ = searched_ = end + 1;
    line_ += 1 + std::exchange(inner_lines_, 0);
    resume_ = 0;
  }

  void refuse_nul(std::string_view line) {
    if (const std::string_view name = binary_name(line); !name.empty()) {
      detail::fail<bad_input>(name, " follows the text; give it as an input of its own");
    }
    abandon("a NUL byte; -z reads NUL-separated records, and UTF-16 has to be converted to UTF-8");
  }

  /// Only the record's first line is given up: a stray quote must not take good lines with it.
  void abandon(std::string_view reason) {
    skip(reason);
    discarding_ = true;
    inner_lines_ = 0;
    searched_ = start_;
  }

  void skip(std::string_view reason) const {
    if (!listener_.skip) throw bad_record(std::string(reason));
    listener_.skip(line_, reason);
  }

  const record_format& format_;
  const record_listener& listener_;
  std::unique_ptr<key_finder> finder_;

  std::vector<char> buffer_;
  /// A record's `spare` is at its own offset. It takes memory only where it is used.
  std::unique_ptr<char[]> spare_;
  std::size_t start_ = 0;  ///< Of the first record that has not been taken.
  std::size_t searched_ = 0;
  std::size_t filled_ = 0;
  std::uint64_t line_ = 1;
  std::uint64_t inner_lines_ = 0;  ///< The line endings so far within that record.
  std::size_t resume_ = 0;         ///< See `record`.
  bool marked_ = false;            ///< The input begins with a byte-order mark.
  bool discarding_ = false;        ///< The rest of a line that was refused.
  bool ended_ = false;
  const char* doubt_ = nullptr;  ///< The latest, which is not told again and again.

  std::vector<std::string_view> keys_;
  std::vector<std::string_view> records_;
  std::vector<std::string_view> unkeyed_;
};

}  // namespace

void read_records(const text_source& source, const record_format& format,
                  const record_listener& listener) {
  record_reader(format, listener).read(source);
}

}  // namespace bloomery::cli
