// Finds keys in the columns of CSV and TSV, for `--csv` and `--tsv`.
//
// The input may be several CSV files, or *exports*, concatenated. Each may have *titles* above its
// header: rows with a caption, notes or a date. The first header fixes the separator and the key's
// columns. A later copy of that header is skipped. A later row that looks like a different header
// is an error, since the keys below it could come from the wrong column. A row that could be either
// a header or a record is read as a record, with a warning.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bloomery/error.hpp"
#include "characters.hpp"
#include "csv_header.hpp"
#include "csv_header_search.hpp"
#include "csv_name_screen.hpp"
#include "csv_syntax.hpp"
#include "errors.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {
namespace {

/// Returns the bytes among which the header decides the separator.
std::string candidate_separators(const record_format& format) {
  if (format.delimiter) return {*format.delimiter};
  return format.tsv ? "\t" : ",;\t|";
}

class csv_key_finder final : public key_finder {
 public:
  explicit csv_key_finder(const record_format& format)
      : format_(format),
        candidate_separators_(candidate_separators(format)),
        dialect_{candidate_separators_, !format.tsv},
        header_search_(format_, candidate_separators_),
        key_fields_(format.columns.size()) {}

  find_result find(const raw_record& record) override {
    // The fast path is several times as fast as `find_slow`. It takes a row that has the header's
    // width, no quotes, a key that needs no warning, and no sign of being a title or a header.
    const std::string_view row = record.text;
    const char separator = dialect_.separators.front();
    if (const field_counts fields = name_screen_.count_fields(row, separator);
        fast_path_enabled_ && !record.follows_bom && fields.total == header_.column_count &&
        row.find('"') == npos && row != header_search_.first_title()) {
      const std::string_view key = *field_at(header_.key_columns.front(), row, separator);
      // A field that holds the name of the key's column suggests a header. The row is scanned for
      // that name only if some field besides the key begins with the name's first letter.
      if (!key.empty() && !is_blank(key.front()) && !is_blank(key.back()) &&
          !name_screen_.is_key_name(key) &&
          (fields.with_key_initial == std::size_t{name_screen_.may_begin_key_name(key.front())} ||
           !has_moved_key_name(row))) {
        return {record_status::key, key};
      }
    }
    fast_path_enabled_ = false;
    const find_result result = find_slow(record);
    fast_path_enabled_ = result.status == record_status::key && key_fields_.size() == 1;
    return result;
  }

  [[nodiscard]] bool quotes_each_cr(std::string_view line) const override {
    bool all_quoted = dialect_.has_quoting;
    const row_end end =
        scan_row(line, dialect_, [&](std::size_t /*index*/, std::string_view field) {
          all_quoted &= field.starts_with('"') || field.find('\r') == npos;
        });
    return all_quoted && end != row_end::stray_quote;
  }

  void finish() const override { header_search_.check_header_found(); }

 private:
  /// Returns whether `field` is the key name, in another column than in the header.
  [[nodiscard]] bool is_moved_key_name(std::size_t index, std::string_view field) const {
    if (field.size() > 1 && field.front() == '"') field = field.substr(1, field.size() - 2);
    field = trimmed(field);
    return !field.empty() && name_screen_.is_key_name(field) &&
           index != header_.key_columns.front();
  }

  [[gnu::noinline, nodiscard]] bool has_moved_key_name(std::string_view row) const {
    bool any_match = false;
    scan_row(row, dialect_, [&](std::size_t index, std::string_view field) {
      any_match |= is_moved_key_name(index, field);
    });
    return any_match;
  }

  /// Handles any row. Out of line, to keep the fast path small.
  [[gnu::noinline]] find_result find_slow(raw_record record) {
    // Python's csv module ends rows in CR CR LF on Windows, unless the file has `newline=''`.
    while (record.text.ends_with('\r')) record.text.remove_suffix(1);
    if (record.resume_offset != 0) {
      // Scan only the new line until the quote closes, or a long field would take quadratic time.
      const auto ignore = [](std::size_t /*index*/, std::string_view /*field*/) {};
      const row_end end = scan_row(record.text, dialect_, ignore, record.resume_offset);
      if (end != row_end::complete) return result_of_failed_scan(end);
    }
    if (!header_search_.is_active() && begins_another_export(record)) {
      header_search_.restart();
      dialect_.separators = candidate_separators_;
    }
    return header_search_.is_active() ? search_for_header(record) : parse_record(record);
  }

  /// Returns whether titles and a header are to be expected again from `record` on, because it
  /// follows a byte-order mark or repeats the first title. This is only detected if the first
  /// export had titles, and has several columns: with one column, a title looks like a record.
  [[nodiscard]] bool begins_another_export(const raw_record& record) const {
    const std::string& first_title = header_search_.first_title();
    return !first_title.empty() && header_.column_count > 1 &&
           (record.follows_bom || record.text == first_title);
  }

  [[nodiscard]] find_result result_of_failed_scan(row_end end) const {
    if (end == row_end::in_quotes) return {record_status::incomplete};
    return {record_status::malformed,
            dialect_.separators == "\t"
                ? "a quoted field continues after its closing quote; --tsv has no quoting"
                : "a quoted field continues after its closing quote"};
  }

  /// Passes `record` to the header search, and adopts the first header that the search finds.
  find_result search_for_header(const raw_record& record) {
    const csv_header_search::result search = header_search_.examine(record, dialect_);
    if (search.is_incomplete) return {record_status::incomplete};
    if (!search.header) return {record_status::ignored};
    if (format_.no_header) {  // The first row fixes the separator and the width, and is a record.
      header_ = *search.header;
      return parse_record(record);
    }
    std::string signature = signature_of(record.text);
    if (signature == header_signature_) return {record_status::ignored};
    if (!header_signature_.empty()) throw_conflicting_header();
    header_ = *search.header;
    header_line_ = record.line;
    header_signature_ = std::move(signature);
    is_first_row_after_header_ = true;
    scan_row(record.text, dialect_, [&](std::size_t index, std::string_view field) {
      if (index != header_.key_columns.front()) return;
      const std::string name = unquoted(field, dialect_);
      if (!trimmed(name).empty()) name_screen_.set_key_name(trimmed(name));
    });
    return {record_status::header, header_signature_, warning_about_header(record.text)};
  }

  /// Returns the separator followed by the `normalized_names` of `row`. If two headers have the
  /// same signature, the rows of both can be printed under either.
  [[nodiscard]] std::string signature_of(std::string_view row) const {
    return detail::text(dialect_.separators, normalized_names(row, dialect_));
  }

  [[nodiscard]] std::string_view warning_about_header(std::string_view row) const {
    if (format_.tsv && row.starts_with('"')) {
      return "has quotes, which --tsv treats as text; --csv reads them";
    }
    return header_search_.may_have_skipped_records(header_)
               ? "is taken for the header, so the rows above it are not read as records"
               : "";
  }

  [[noreturn]] void throw_conflicting_header() const {
    detail::fail<bad_input>(
        "this looks like a header, but is not the header of line ", header_line_,
        "; give each file as a separate input, skip a title with --comment, or give --delimiter; "
        "if it is a record, give the column's number, and --header");
  }

  /// Parses a row below the header.
  find_result parse_record(const raw_record& record) {
    const std::string_view row = record.text;
    std::size_t field_count = 0;
    bool key_name_moved = false;
    const row_end end = scan_row(row, dialect_, [&](std::size_t index, std::string_view field) {
      field_count = index + 1;
      key_name_moved |= is_moved_key_name(index, field);
      for (std::size_t i = 0; i < key_fields_.size(); ++i) {
        if (header_.key_columns[i] == index) key_fields_[i] = field;
      }
    });
    // A quoted header with another separator, such as "id";"name", scans as a stray quote.
    if (end == row_end::stray_quote &&
        !match_header(row, candidate_separators_, format_, column_lookup::by_name).empty()) {
      throw_conflicting_header();
    }
    if (end != row_end::complete) return result_of_failed_scan(end);
    // A spreadsheet saves an empty row as nothing but separators.
    if (row.find_first_not_of(dialect_.separators.front()) == npos) return {record_status::ignored};

    const bool has_key = std::ranges::max(header_.key_columns) < field_count;
    find_result result = has_key ? build_key(record.scratch) : find_result{record_status::key};
    if (const std::optional<find_result> repeated_header =
            check_for_later_header(record, field_count, key_name_moved, result)) {
      return *repeated_header;
    }
    if (!has_key || field_count > header_.column_count) {
      return bad_result({"the row has ", std::to_string(field_count),
                         field_count == 1 ? " field" : " fields", ", but the input has ",
                         std::to_string(header_.column_count), " columns"});
    }
    if (field_count < header_.column_count) {
      result.warning = "is read as a record, though it lacks some columns";
    }
    return row.find('\n') == npos ? result : check_for_runaway_quote(row, result);
  }

  /// Joins the values of `key_fields_` in `scratch`. NUL separates them, since no record contains
  /// one. The key is empty if all of the values are.
  find_result build_key(char* scratch) const {
    find_result result{record_status::key};
    char* end = scratch;
    for (const std::string_view field : key_fields_) {
      char* const start = std::exchange(end, unquote(field, dialect_, end));
      if (start != end && (is_blank(*start) || is_blank(end[-1]))) {
        result.warning = padded_field_warning;
      }
      *end++ = '\0';
    }
    const auto size = static_cast<std::size_t>(end - scratch);
    if (size != key_fields_.size()) result.text = {scratch, size - 1};
    return result;
  }

  /// Tests whether a row below the header is itself a header. `as_record` is the row's result as a
  /// record, and `key_name_moved` says whether any field passed `is_moved_key_name`. Returns an
  /// `ignored` result if the row repeats the header, throws `bad_input` if it is a different
  /// header, and otherwise returns nothing. A record too can have a column's name as a value, so an
  /// unclear case only adds a warning to `as_record`.
  std::optional<find_result> check_for_later_header(const raw_record& record,
                                                    std::size_t field_count, bool key_name_moved,
                                                    find_result& as_record) {
    constexpr std::string_view resembles_header =
        "is read as a record, though it looks like the header";
    constexpr std::string_view title_read_as_record =
        "repeats the header; any title above it was read as a record";
    const std::string_view key_value = trimmed(as_record.text.substr(0, as_record.text.find('\0')));
    const bool key_is_its_name = !key_value.empty() && name_screen_.is_key_name(key_value);
    if (key_is_its_name && signature_of(record.text) == header_signature_) {
      if (field_count == 1 && !record.follows_bom) {  // One matching value may be chance.
        as_record.warning = resembles_header;
        return std::nullopt;
      }
      return find_result{record_status::ignored, "",
                         header_search_.first_title().empty() ? "" : title_read_as_record};
    }

    // A header of one column may have been a title, with the real header right below it.
    const bool header_may_be_title =
        std::exchange(is_first_row_after_header_, false) && header_.column_count == 1;
    const bool is_too_wide = field_count > header_.column_count;
    const bool may_have_other_separator = field_count == 1 && header_.column_count > 1;
    const bool is_suspect =
        header_.matched_by_name && (record.follows_bom || key_is_its_name || is_too_wide ||
                                    may_have_other_separator || key_name_moved);
    if (!header_may_be_title && !is_suspect) return std::nullopt;

    const column_lookup lookup =
        header_may_be_title ? column_lookup::by_name_or_number : column_lookup::by_name;
    for (const csv_header& other :
         match_header(record.text, candidate_separators_, format_, lookup)) {
      if (!other.matched_by_name && other.column_count == 1) continue;  // Any row has a column 1.
      const bool columns_swapped =
          other.key_columns != header_.key_columns && !key_value.empty() &&
          header_signature_.find(normalized_names(key_value, {"", false})) != npos;
      if (record.follows_bom || columns_swapped || other.separator != header_.separator ||
          is_too_wide) {
        throw_conflicting_header();
      }
      if (other.key_columns == header_.key_columns) {
        as_record.warning = resembles_header;
      } else if (record.text.find_first_of("0123456789@") == npos) {
        throw_conflicting_header();  // Records usually have a digit or an @, and headers seldom do.
      } else {
        as_record.warning = "is read as a record, though it may be a header with the key elsewhere";
      }
    }
    return std::nullopt;
  }

  /// Checks a row of several lines. A quote that was meant as text opens a field that swallows all
  /// rows up to the next quote, and then each line has a full row's separators. Returns `result`,
  /// with a warning if that may have happened, or a `malformed` result if it almost surely has.
  [[nodiscard]] find_result check_for_runaway_quote(std::string_view row,
                                                    find_result result) const {
    const auto lines = static_cast<std::size_t>(std::ranges::count(row, '\n')) + 1;
    const auto separators =
        static_cast<std::size_t>(std::ranges::count(row, dialect_.separators[0]));
    const std::size_t separators_per_row = header_.column_count - 1;
    if (separators_per_row == 0 || separators < 2 * separators_per_row) return result;
    const bool lines_are_full_rows = separators == lines * separators_per_row;
    const bool is_tab_separated = dialect_.separators == "\t";
    if (is_tab_separated && lines_are_full_rows) {
      return {record_status::malformed, "a quoted field spans whole rows; --tsv has no quoting"};
    }
    // A postal address of two lines often has one comma, but hardly ever a tab.
    if (is_tab_separated || (lines_are_full_rows && separators > 2)) {
      result.warning = "has a quoted field that may span whole rows; --tsv has no quoting";
    }
    return result;
  }

  record_format format_;
  std::string candidate_separators_;  ///< The separators in the members below point into this.
  csv_dialect dialect_;
  csv_header_search header_search_;
  /// The current row's field, still quoted, for each of `format_.columns`.
  std::vector<std::string_view> key_fields_;
  /// True if the previous row was a record, and the key is a single column.
  bool fast_path_enabled_ = false;

  // These describe the first header.
  csv_header header_;
  std::uint64_t header_line_ = 0;
  std::string header_signature_;  ///< See `signature_of`. Empty until the header is found.
  csv_name_screen name_screen_;
  bool is_first_row_after_header_ = false;
};

}  // namespace

std::unique_ptr<key_finder> make_csv_key_finder(const record_format& format) {
  return std::make_unique<csv_key_finder>(format);
}

}  // namespace bloomery::cli
