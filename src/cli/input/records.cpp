// Implements the record reader. Each round reads a block into a buffer, splits the buffer into
// lines, asks a `key_finder` for each line's key, and delivers one batch. A partial record at the
// end moves to the front of the buffer for the next round. "BOM" is the UTF-8 byte-order mark.
#include "records.hpp"

#include <algorithm>
#include <array>
#include <concepts>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "characters.hpp"
#include "file_signatures.hpp"
#include "integer_keys.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {
namespace {

// Small enough to stay in the L2 cache while the block's lines are split, hashed and copied.
constexpr std::size_t read_block_bytes = std::size_t{128} << 10;
constexpr std::string_view bom = "\xef\xbb\xbf";
constexpr std::string_view lone_cr_error =
    R"(a CR alone does not end a line; tr '\r' '\n' converts it)";
constexpr std::string_view lone_cr_warning = "has a CR alone, which does not end a line";

/// Marks the bytes that keep a line off the fast path when they are its first or last: the line may
/// then be empty, have blanks to warn about, or begin with a BOM.
constexpr std::array<bool, 256> needs_slow_path = [] {
  std::array<bool, 256> flags{};
  for (const char byte : {' ', '\t', '\r', '\n', bom.front()}) {
    flags[static_cast<unsigned char>(byte)] = true;
  }
  return flags;
}();

/// Returns whether a CR in `text` is followed by a byte other than LF. The loop vectorizes.
[[gnu::noinline]] bool has_lone_cr(std::string_view text) {
  text.remove_prefix(std::min(text.find('\r'), text.size()));
  unsigned char found = 0;
#pragma GCC unroll 8
  for (std::size_t i = 1; i < text.size(); ++i) {
    found |= static_cast<unsigned char>(int{text[i - 1] == '\r'} * (text[i] ^ '\n'));
  }
  return found != 0;
}

class record_reader {
 public:
  record_reader(const record_format& format, const record_listener& listener)
      : format_(format), listener_(listener), finder_(make_key_finder(format)) {}

  void read(const text_source& source) {
    while (!at_eof_) {
      refill(source);
      try {
        split_buffer();
      } catch (bad_input& error) {
        error.line = line_;
        deliver_batch();
        throw;
      }
      deliver_batch();
    }
    if (finder_) finder_->finish();
  }

 private:
  void deliver_batch() {
    if (keys_.empty() && unkeyed_.empty()) return;
    listener_.on_batch({.keys = keys_,
                        .records = finder_ ? records_ : keys_,
                        .unkeyed = unkeyed_,
                        .integers = integers_});
    keys_.clear();
    records_.clear();
    unkeyed_.clear();
    integers_.clear();
  }

  /// Drops the consumed bytes and reads one more block. At the end of the input, appends a
  /// terminator, in case the last record lacks one.
  [[gnu::noinline]] void refill(const text_source& source) {
    if (record_start_ != 0) {
      data_end_ -= record_start_;
      search_start_ = data_end_;
      std::memmove(buffer_.data(), buffer_.data() + record_start_, data_end_);
      record_start_ = 0;
    }
    const std::size_t needed_bytes = data_end_ + read_block_bytes + record_padding;
    if (needed_bytes > buffer_.size()) {
      buffer_.resize(needed_bytes);
      if (finder_) scratch_.reset(new char[needed_bytes]);
    }
    const std::size_t count = source(std::span(buffer_).subspan(data_end_, read_block_bytes));
    if (!format_.nul_separated && !input_has_lone_cr_) {
      const std::size_t overlap = data_end_ == 0 ? 0 : 1;  // The last block may have ended in a CR.
      input_has_lone_cr_ = has_lone_cr({&buffer_[data_end_ - overlap], overlap + count});
    }
    data_end_ += count;
    at_eof_ = count == 0;
    if (at_eof_) buffer_[data_end_++] = format_.terminator();
  }

  /// Consumes every complete record in the buffer.
  void split_buffer() {
    const std::string_view data(buffer_.data(), data_end_);
    const char terminator = format_.terminator();
    const bool has_fast_path = !format_.nul_separated && !input_has_lone_cr_;
    const bool is_plain_text = format_.columns.empty() && !format_.json_pointer;
    const bool at_input_start = line_ == 1 && !discarding_line_ && !input_has_bom_;
    if (at_input_start && !format_.nul_separated && data.starts_with(bom)) {
      input_has_bom_ = true;
      // Excel needs the BOM to read CSV output as UTF-8. If there is a header, the BOM is delivered
      // with it instead.
      if (format_.no_header) listener_.on_batch({.header = bom});
    }
    // NULs and BOMs are rare, so each is found by one search of the buffer, not by one per line.
    const auto find_nul = [&] {
      return terminator == '\0' ? npos : data.find('\0', search_start_);
    };
    // If a file without a final newline was concatenated with another, only a BOM shows the seam.
    const auto find_bom = [&] {
      return input_has_bom_ && is_plain_text ? data.find(bom, record_start_ + 1) : npos;
    };
    std::size_t next_bom = 0;
    for (std::size_t next_nul = find_nul();;) {
      const std::size_t line_end = std::min(data_end_, data.find(terminator, search_start_));
      if (discarding_line_) [[unlikely]] {
        record_start_ = search_start_ = line_end;
        if (line_end == data_end_) return;
        discarding_line_ = false;
        advance_past(line_end);
        if (next_nul < search_start_) next_nul = find_nul();
      } else if (next_nul < line_end) [[unlikely]] {
        reject_nul(data.substr(record_start_));
      } else if (line_end - record_start_ > max_record_bytes &&
                 record_text(line_end).size() > max_record_bytes) {
        if (may_be_several_lines(record_text(line_end))) detail::fail<bad_input>(lone_cr_error);
        discard_first_line("the record is longer than 16 MiB");
      } else if (line_end != data_end_) [[likely]] {
        if (next_bom <= record_start_) next_bom = find_bom();
        consume_record(std::min(line_end, next_bom));
        if (next_bom < line_end) [[unlikely]] {  // The next record begins within the same line.
          record_start_ = next_bom;
          search_start_ = line_end;
          --line_;
        } else if (has_fast_path) {
          consume_simple_lines(data.substr(0, std::min(next_nul, next_bom)));
        }
      } else if (at_eof_ && resume_offset_ != 0) {
        discard_first_line("a quote is never closed");
      } else {  // The rest of the record has not been read yet.
        search_start_ = line_end;
        return;
      }
    }
  }

  /// Returns the current record up to offset `end`, without leading BOMs or the CR of a CRLF.
  [[nodiscard]] std::string_view record_text(std::size_t end) const {
    std::string_view text(buffer_.data() + record_start_, end - record_start_);
    if (format_.nul_separated) return text;
    while (text.starts_with(bom.front()) && text.starts_with(bom)) text.remove_prefix(bom.size());
    if (text.ends_with('\r')) text.remove_suffix(1);
    return text;
  }

  /// Handles the current record, whose text ends at offset `end`, and advances to the next record
  /// unless the current one continues on the next line.
  [[gnu::always_inline]] void consume_record(std::size_t end) {
    const std::string_view text = record_text(end);
    const find_result result = find_key(text);
    if (!result.warning.empty() &&
        result.warning.data() != std::exchange(last_warning_, result.warning.data())) {
      listener_.on_warning(line_, result.warning);
    }
    if (result.status == record_status::key) {
      add_to_batch(result.text, text);
    } else if (result.status == record_status::header) {
      const std::string header = detail::text(input_has_bom_ ? bom : "", text, '\n');
      listener_.on_batch({.header = header, .columns = result.text});
    } else if (result.status == record_status::incomplete) {
      ++continuation_lines_;
      resume_offset_ = text.size();
      search_start_ = end + 1;
      return;
    } else if (result.status == record_status::bad) {
      report_bad_record(result.text);
    } else if (result.status == record_status::malformed) {
      return discard_first_line(result.text);
    }
    advance_past(end);
  }

  /// The fast path, for `data` without a NUL or a seam between files. It leaves a line that is too
  /// long, or is not a valid integer key, to the slow path, which reports it.
  [[gnu::noinline]] void consume_simple_lines(std::string_view data) {
    while (finder_) {
      const std::size_t end = data.find('\n', search_start_);
      if (end == npos || end - record_start_ > max_record_bytes || discarding_line_) return;
      consume_record(end);
    }
    if (!format_.integers) return consume_lines_while(data, [](std::string_view) { return true; });
    consume_lines_while(data, [this, range = *format_.integers](std::string_view key) {
      return try_add_integer(key, range);
    });
  }

  /// Consumes lines of `data` in a tight loop, and stops at a line whose first or last byte is
  /// marked in `needs_slow_path`, or that `accept` refuses. These lines lie within one block, so
  /// none is too long.
  template <std::predicate<std::string_view> Accept>
  [[gnu::noinline]] void consume_lines_while(std::string_view data, Accept accept) {
    static_assert(read_block_bytes <= max_record_bytes);
    if (record_start_ >= data.size()) return;
    const std::size_t keys_before = keys_.size();
    const char* const limit = data.data() + data.size();
    const char* start = data.data() + record_start_;
    while (const void* newline =
               std::memchr(start, '\n', static_cast<std::size_t>(limit - start))) {
      const char* const end = static_cast<const char*>(newline);
      if (needs_slow_path[static_cast<unsigned char>(*start)]) break;
      const char* key_end = end;
      if (needs_slow_path[static_cast<unsigned char>(end[-1])] &&
          (*--key_end != '\r' || needs_slow_path[static_cast<unsigned char>(end[-2])]))
        break;
      if (!accept(std::string_view(start, key_end))) break;
      keys_.emplace_back(start, key_end);
      start = end + 1;
    }
    record_start_ = search_start_ = static_cast<std::size_t>(start - data.data());
    line_ += keys_.size() - keys_before;
  }

  /// Returns whether the current record has a lone CR that may have been meant to end a line.
  [[gnu::noinline, nodiscard]] bool may_be_several_lines(std::string_view text) const {
    while (text.ends_with('\r')) text.remove_suffix(1);
    return !format_.nul_separated && resume_offset_ == 0 && has_lone_cr(text) &&
           !(finder_ && finder_->quotes_each_cr(text));
  }

  /// Returns the result for such a record. If it is the first line or has no LF, it may be a whole
  /// file of lines that end in CR, which is too much to skip as one bad record.
  [[gnu::noinline, nodiscard]] find_result judge_lone_cr(std::string_view text) const {
    if (format_.allows_lone_cr && !at_eof_) return {record_status::key, text, lone_cr_warning};
    if (line_ == 1 || at_eof_) detail::fail<bad_input>(lone_cr_error);
    return {record_status::bad, lone_cr_error};
  }

  /// Handles whole-line keys, blank lines and comment lines, and passes the rest to `finder_`.
  [[gnu::always_inline]] find_result find_key(std::string_view text) {
    if (text.empty()) return {record_status::ignored};
    if (input_has_lone_cr_ && may_be_several_lines(text)) [[unlikely]] {
      return judge_lone_cr(text);
    }
    if (!finder_) {
      const bool is_padded = !format_.nul_separated && trimmed(text).size() != text.size();
      return {record_status::key, text, is_padded ? padded_line_warning : ""};
    }
    if (is_blank(text.front()) && trimmed(text).empty()) return {record_status::ignored};
    if (!format_.comment_prefix.empty() && text.starts_with(format_.comment_prefix)) {
      return {record_status::ignored};
    }
    const bool follows_bom = text.data() != &buffer_[record_start_];
    return finder_->find({text, &scratch_[record_start_], line_, follows_bom, resume_offset_});
  }

  [[gnu::always_inline]] void add_to_batch(std::string_view key, std::string_view record) {
    if (key.empty()) {
      unkeyed_.push_back(record);
    } else if (format_.integers) {
      add_integer_record(key, record, *format_.integers);
    } else {
      add_keyed_record(key, record);
    }
  }

  [[gnu::always_inline]] void add_keyed_record(std::string_view key, std::string_view record) {
    keys_.emplace_back(key.data(), key.size());
    if (finder_) records_.emplace_back(record.data(), record.size());
  }

  /// Adds a record whose key should be an integer, with any blanks around it, or reports it as bad.
  /// Out of line, to keep the path of string keys small.
  [[gnu::noinline]] void add_integer_record(std::string_view key, std::string_view record,
                                            integer_range range) {
    const std::string_view number = trimmed(key);
    if (try_add_integer(number, range)) {
      add_keyed_record(key, record);
    } else if (!number.empty()) {
      report_bad_record(integer_error_message(number, range));
    } else if (finder_) {  // Without a finder the whole line is blank, and so is no record.
      unkeyed_.push_back(record);
    }
  }

  /// Adds the value of `number` to the batch. Returns false if it is no integer within `range`.
  [[gnu::always_inline]] bool try_add_integer(std::string_view number, integer_range range) {
    const std::optional<std::uint64_t> value = try_parse_integer(number, range);
    if (value) integers_.push_back(*value);
    return value.has_value();
  }

  /// Begins the next record after the terminator at offset `end`.
  void advance_past(std::size_t end) {
    record_start_ = search_start_ = end + 1;
    line_ += 1 + std::exchange(continuation_lines_, 0);
    resume_offset_ = 0;
  }

  /// Rejects a record with a NUL byte. `rest` is the buffer from the record on. If a known binary
  /// format begins there, throws `bad_input` even when bad records are being skipped.
  void reject_nul(std::string_view rest) {
    if (const file_signature* const signature = find_file_signature(rest)) {
      detail::fail<bad_input>(signature->name, " follows the text; give it as a separate input");
    }
    discard_first_line(
        "a NUL byte; -z reads NUL-separated records, and UTF-16 has to be converted to UTF-8");
  }

  /// Reports the current record as bad, and drops only its first line. Any further lines are parsed
  /// again, so that a stray quote does not lose the good lines after it.
  [[gnu::noinline]] void discard_first_line(std::string_view message) {
    report_bad_record(message);
    discarding_line_ = true;
    continuation_lines_ = 0;
    search_start_ = record_start_;
  }

  /// Tells the listener of a bad record, or throws `bad_record` if the listener skips none.
  void report_bad_record(std::string_view message) const {
    if (!listener_.on_bad_record) throw bad_record(std::string(message));
    listener_.on_bad_record(line_, message);
  }

  const record_format format_;
  const record_listener& listener_;
  std::unique_ptr<key_finder> finder_;  ///< Null if every whole line is a key.

  std::vector<char> buffer_;
  /// As large as `buffer_`. A record's `raw_record::scratch` is at the record's offset, so the keys
  /// of a batch do not overlap. It is uninitialized, so untouched pages take no memory.
  std::unique_ptr<char[]> scratch_;
  // Offsets into `buffer_`, in ascending order.
  std::size_t record_start_ = 0;  ///< The current record, which is the first unconsumed one.
  std::size_t search_start_ = 0;  ///< Where the search for that record's terminator continues.
  std::size_t data_end_ = 0;

  std::uint64_t line_ = 1;                ///< The line on which the current record begins.
  std::uint64_t continuation_lines_ = 0;  ///< The newlines so far within its quoted fields.
  std::size_t resume_offset_ = 0;         ///< See `raw_record::resume_offset`.
  bool input_has_bom_ = false;            ///< The input began with a BOM.
  bool input_has_lone_cr_ = false;        ///< One has been read, so each line is searched.
  bool discarding_line_ = false;          ///< Bytes are being dropped up to the next terminator.
  bool at_eof_ = false;
  const char* last_warning_ = nullptr;  ///< Suppresses a run of the same warning.

  // The batch being collected. Without a finder, `keys_` serves as `records_` too.
  std::vector<std::string_view> keys_;
  std::vector<std::string_view> records_;
  std::vector<std::string_view> unkeyed_;
  std::vector<std::uint64_t> integers_;
};

}  // namespace

void read_records(const text_source& source, const record_format& format,
                  const record_listener& listener) {
  record_reader(format, listener).read(source);
}

}  // namespace bloomery::cli
