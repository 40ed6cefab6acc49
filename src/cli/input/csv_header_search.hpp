// Finds the header of a CSV or TSV export. Spreadsheets and reporting tools often write "titles"
// above the header: rows with a caption, notes or a date. The search skips those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "csv_header.hpp"
#include "csv_syntax.hpp"
#include "format.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {

/// Examines rows until one has the key's columns. The search is *active* from construction or
/// `restart` until it finds that row.
class csv_header_search {
 public:
  /// The outcome for one row. With neither member set, the row was skipped.
  struct result {
    bool is_incomplete = false;  ///< The row ends inside a quoted field.
    std::optional<csv_header> header{};
  };

  /// `separators` are the bytes that may turn out to be the separator. Both arguments must outlive
  /// the search.
  csv_header_search(const record_format& format, std::string_view separators);

  /// Examines the next row, and ends the search if the row is the header. Narrows
  /// `dialect.separators` to one byte at the header, or at Excel's `sep=` line. Throws `bad_input`
  /// if the key's columns or the separator are ambiguous, a column is given twice, the row has over
  /// a million fields, or there are over 1,000 titles. With `--no-header`, also throws if the first
  /// row lacks the key's columns.
  [[nodiscard]] result examine(const raw_record& record, csv_dialect& dialect);

  /// Searches again, for the header of a further export that was concatenated to the input.
  void restart();

  /// Throws `bad_input` if titles were skipped and no header has followed.
  void check_header_found() const;

  /// Returns whether the rows skipped above `header` look like records rather than titles.
  [[nodiscard]] bool may_have_skipped_records(const csv_header& header) const;

  [[nodiscard]] bool is_active() const { return is_active_; }

  /// Returns the first title or `sep=` line of the input, or an empty string if there was none.
  [[nodiscard]] const std::string& first_title() const { return first_title_; }

 private:
  bool apply_separator_hint(std::string_view row, csv_dialect& dialect);
  void skip_title(const raw_record& record, const row_size& size);

  const record_format& format_;
  std::string_view separators_;
  bool is_active_ = true;
  std::string first_title_;

  // These describe the titles of the current export.
  std::uint64_t title_count_ = 0;
  /// The most non-empty fields in any title, not counting titles that begin with #.
  std::size_t max_title_fields_ = 0;
  /// For error messages: "line 2 is ...", quoting the title with the most non-empty fields.
  std::string best_candidate_;
};

}  // namespace bloomery::cli
