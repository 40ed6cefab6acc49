// Keys in the columns of CSV and TSV, as they are exported: under titles, and one after another.
#include <algorithm>
#include <bitset>
#include <utility>

#include "bloomery/error.hpp"
#include "header.hpp"
#include "key_finder.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;
using detail::text;
using is = finding::is;

constexpr std::size_t most_columns = 1'000'000;
constexpr std::uint64_t most_titles = 1000;
constexpr std::size_t most_shown = 2000;
constexpr std::size_t sketches = 1 << 16;

constexpr unsigned char small(char each) { return static_cast<unsigned char>(each | 0x20); }

/// Is equal for a name in either case, and takes a few instructions: every key is put to it.
std::size_t sketch_of(std::string_view name) {
  return ((name.size() * 96 + small(name.front())) * 97 + small(name.back())) % sketches;
}

/// Whether a field that starts with `first` may be a name that starts with `initial`.
bool may_begin(char first, unsigned char initial) {
  return (int{small(first) == initial} | int{first == ' '}) != 0;
}

struct field_count {
  std::size_t all = 1;
  std::size_t with_initial = 0;
};

/// Counts whole blocks, which compilers turn into a few vector instructions.
field_count count_fields(std::string_view row, char separator, unsigned char initial) {
  constexpr std::uint8_t block = 32;
  static_assert(block <= record_padding);
  field_count count{.with_initial = may_begin(*row.data(), initial)};
  for (std::size_t start = 0; start < row.size(); start += block) {
    const auto left = static_cast<std::uint8_t>(std::min<std::size_t>(block, row.size() - start));
    const char* const bytes = row.data() + start;
    std::uint8_t all = 0;
    std::uint8_t with_initial = 0;
    for (std::uint8_t at = 0; at < block; ++at) {
      const auto ends = static_cast<std::uint8_t>((bytes[at] == separator) & (at < left));
      all += ends;
      with_initial += static_cast<std::uint8_t>(ends & int{may_begin(bytes[at + 1], initial)});
    }
    count.all += all;
    count.with_initial += with_initial;
  }
  return count;
}

class table final : public key_finder {
 public:
  explicit table(const record_format& format)
      : format_(format),
        separators_(format.delimiter ? std::string(1, *format.delimiter)
                    : format.tsv     ? "\t"
                                     : ",;\t|"),
        form_{separators_, !format.tsv},
        parts_(format.columns.size()) {}

  finding find(const record& next) override {
    // Most rows have no quotes and nothing unusual, and so are read several times as fast.
    const std::string_view row = next.text;
    const char separator = form_.separators.front();
    if (const field_count fields = count_fields(row, separator, initial_);
        is_routine_ && !next.marked && fields.all == header_.width && row.find('"') == nowhere &&
        row != title_) {
      const std::string_view key = *field_at(header_.places.front(), row, separator);
      if (!key.empty() && !is_blank(key.front()) && !is_blank(key.back()) &&
          !name_sketches_[sketch_of(key)] &&
          (fields.with_initial == std::size_t{may_begin(key.front(), initial_)} ||
           !may_name_key(row))) {
        return {is::key, key};
      }
    }
    is_routine_ = false;
    const finding found = look_closely(next);
    is_routine_ = found.what == is::key && parts_.size() == 1;
    return found;
  }

  void finish() const override {
    if (!seeking_ || titles_ == 0) return;
    std::string wanted;
    for (const std::string& each : format_.columns) {
      wanted += text(wanted.empty() ? "" : " and ", "column ", each);
    }
    fail<bad_input>("no header has ", wanted, "; ", fullest_);
  }

 private:
  /// Whether a field may be the name of the key's first column, in another place than the header's.
  [[nodiscard]] bool may_be_moved_name(std::size_t place, std::string_view field) const {
    if (field.size() > 1 && field.front() == '"') field = field.substr(1, field.size() - 2);
    field = trimmed(field);
    return !field.empty() && sketch_of(field) == key_sketch_ && place != header_.places.front();
  }

  [[gnu::noinline, nodiscard]] bool may_name_key(std::string_view row) const {
    bool found = false;
    scan_row(row, form_, [&](std::size_t place, std::string_view field) {
      found |= may_be_moved_name(place, field);
    });
    return found;
  }

  [[gnu::noinline]] finding look_closely(record next) {
    // Python's csv module ends rows in CR CR LF on Windows, unless it is told not to.
    while (next.text.ends_with('\r')) next.text.remove_suffix(1);
    if (next.resume != 0) {
      const auto ignore = [](std::size_t /*place*/, std::string_view /*field*/) {};
      const row_end end = scan_row(next.text, form_, ignore, next.resume);
      if (end != row_end::whole) return broken(end);
    }
    if (!seeking_ && !title_.empty() && header_.width > 1 && (next.marked || next.text == title_)) {
      seeking_ = true;  // Another export begins.
      titles_ = 0;
      most_values_ = 0;
      form_.separators = separators_;
    }
    return seeking_ ? seek_header(next) : take_row(next);
  }

  [[nodiscard]] finding broken(row_end end) const {
    if (end == row_end::in_quotes) return {is::unfinished};
    return {is::malformed,
            form_.separators == "\t"
                ? "a quoted field goes on after its closing quote; --tsv has no quoting"
                : "a quoted field goes on after its closing quote"};
  }

  finding seek_header(const record& next) {
    const std::string_view row = next.text;
    if (row.substr(0, row.find('\n')).find('\r') < row.find('\n') - 1) {
      fail<bad_input>("a CR alone ends no line");
    }
    std::size_t width = 0;
    std::size_t values = 0;
    const row_end end = scan_row(row, form_, [&](std::size_t place, std::string_view field) {
      width = place + 1;
      values += field.empty() ? 0U : 1U;
    });
    if (end == row_end::in_quotes) return broken(end);
    if (end == row_end::whole && values == 0) return {is::blank};
    if (width > most_columns) fail<bad_input>("there are over a million columns");
    // Excel's hint, which may be in quotes.
    if (const std::string_view hint = row.starts_with('"') ? row.substr(1, row.size() - 2) : row;
        hint.size() == 5 && hint.starts_with("sep=")) {
      if (const std::size_t at = separators_.find(hint.back()); at != nowhere) {
        form_.separators = std::string_view(separators_).substr(at, 1);
      }
      if (title_.empty()) title_ = row;
      return {is::blank};
    }
    // A number says nothing of where the header is, so it passes only titles of one cell.
    const std::vector<reading> all = readings_of(row, form_.separators, format_, most_values_ <= 1);
    // Nor is a record that happens to have that number for a value a header.
    const bool is_value = !all.empty() && most_values_ >= all[0].width &&
                          std::ranges::any_of(format_.columns, is_column_number);
    if (all.empty() || is_value) return pass_title(next, values, end);
    if (all.size() > 1) {
      fail<bad_input>("the separator may be '", all[0].separator, "' or '", all[1].separator,
                      "'; give --delimiter");
    }
    return take_header(next, all.front());
  }

  finding pass_title(const record& next, std::size_t values, row_end end) {
    if (titles_ == 0 || values > most_values_) {
      fullest_ = text("line ", next.line, end == row_end::whole ? " is " : " has a stray quote: ",
                      next.text.substr(0, most_shown), next.text.size() > most_shown ? "..." : "");
    }
    if (!next.text.starts_with('#')) most_values_ = std::max(most_values_, values);
    if (title_.empty()) title_ = next.text;
    if (format_.no_header) fail<bad_input>("the first row has too few columns: ", fullest_);
    if (++titles_ > most_titles) finish();
    return {is::blank};
  }

  finding take_header(const record& next, const reading& found) {
    if (found.ambiguous) {
      fail<bad_input>("several columns have the key's name; give its number");
    }
    std::vector<std::size_t> sorted = found.places;
    std::ranges::sort(sorted);
    if (std::ranges::adjacent_find(sorted) != sorted.end()) {
      fail<bad_input>("one column is given twice");
    }
    form_.separators = found.separator;
    seeking_ = false;
    if (format_.no_header) {
      header_ = found;
      return take_row(next);
    }
    const std::string names = text(found.separator, names_in(next.text, form_));
    if (names == names_) return {is::blank};
    if (!names_.empty()) refuse_other_header();
    header_ = found;
    header_line_ = next.line;
    names_ = names;
    is_first_row_ = true;
    scan_row(next.text, form_, [&](std::size_t place, std::string_view field) {
      const std::string_view name = trimmed({next.spare, unquote(field, form_, next.spare)});
      if (name.empty()) return;
      name_sketches_.set(sketch_of(name));
      if (place != found.places.front()) return;
      key_sketch_ = sketch_of(name);
      initial_ = small(name.front());
    });
    if (format_.tsv && next.text.starts_with('"')) {
      return {is::header, names_, "has quotes, which --tsv takes for text; --csv reads them"};
    }
    // A title has fewer values than a record, but in a table of one column only their number tells.
    constexpr std::uint64_t usual_titles = 3;
    const bool passed_records =
        found.width > 1 ? most_values_ >= found.width : titles_ > usual_titles;
    return {is::header, names_,
            passed_records ? "is taken for the header, so the rows above it are no records" : ""};
  }

  [[noreturn]] void refuse_other_header() const {
    fail<bad_input>("this reads as a header, but is not the header of line ", header_line_,
                    "; give tables apart, skip a title by --comment, or give --delimiter; "
                    "if it is a record, give the column's number");
  }

  finding take_row(const record& next) {
    const std::string_view row = next.text;
    std::size_t width = 0;
    bool moved = false;
    const row_end end = scan_row(row, form_, [&](std::size_t place, std::string_view field) {
      width = place + 1;
      moved |= may_be_moved_name(place, field);
      for (std::size_t at = 0; at < parts_.size(); ++at) {
        if (header_.places[at] == place) parts_[at] = field;
      }
    });
    // The next export's header may have another separator.
    if (end == row_end::stray_quote && !readings_of(row, separators_, format_, false).empty()) {
      refuse_other_header();
    }
    if (end != row_end::whole) return broken(end);
    // That is how a spreadsheet saves an empty row.
    if (row.find_first_not_of(form_.separators.front()) == nowhere) return {is::blank};

    const bool has_key = std::ranges::max(header_.places) < width;
    finding found = has_key ? joined_parts(next.spare) : finding{is::key};
    if (const std::optional<finding> header = as_header(next, width, moved, found)) return *header;
    if (!has_key || width > header_.width) {
      return bad({"the row has ", std::to_string(width), width == 1 ? " field" : " fields",
                  ", but the table has ", std::to_string(header_.width), " columns"});
    }
    if (width < header_.width) found.doubt = "is read as a record, though it lacks some columns";
    return row.find('\n') == nowhere ? found : check_quotes(row, found);
  }

  /// No record has a NUL, so that keeps the parts apart. The key is empty if all of them are.
  finding joined_parts(char* spare) const {
    finding found{is::key};
    char* end = spare;
    for (const std::string_view part : parts_) {
      char* const start = std::exchange(end, unquote(part, form_, end));
      if (start != end && (is_blank(*start) || is_blank(end[-1]))) found.doubt = padded_field;
      *end++ = '\0';
    }
    const auto size = static_cast<std::size_t>(end - spare);
    if (size != parts_.size()) found.text = {spare, size - 1};
    return found;
  }

  /// What to make of a later row, if that is a header. A record too can have a column's name for a
  /// value, so a row that may well be one only adds a doubt to `found`.
  std::optional<finding> as_header(const record& next, std::size_t width, bool moved,
                                   finding& found) {
    constexpr std::string_view like_header = "is read as a record, though it is like the header";
    constexpr std::string_view after_title =
        "repeats the header; any title above it was read as a record";
    const std::string_view name = trimmed(found.text.substr(0, found.text.find('\0')));
    const bool is_name = !name.empty() && name_sketches_[sketch_of(name)] &&
                         names_.find(names_in(name, {"", false})) != nowhere;
    if (is_name && text(form_.separators, names_in(next.text, form_)) == names_) {
      if (width == 1 && !next.marked) {
        found.doubt = like_header;
        return std::nullopt;
      }
      return finding{is::blank, "", title_.empty() ? "" : after_title};
    }
    const bool after_lone_name = std::exchange(is_first_row_, false) && header_.width == 1;
    const bool is_misfit = width > header_.width || (width == 1 && header_.width > 1);
    if (!after_lone_name && !(header_.by_name && (next.marked || is_name || is_misfit || moved))) {
      return std::nullopt;
    }
    for (const reading& other : readings_of(next.text, separators_, format_, after_lone_name)) {
      if (!other.by_name && other.width == 1) continue;
      const bool swapped = is_name && other.places != header_.places;
      if (next.marked || swapped || other.separator != header_.separator || width > header_.width) {
        refuse_other_header();
      }
      if (other.places == header_.places) {
        found.doubt = like_header;
      } else if (next.text.find_first_of("0123456789@") == nowhere) {  // Names seldom have these.
        refuse_other_header();
      } else {
        found.doubt = "is read as a record, though it may be a header with the key elsewhere";
      }
    }
    return std::nullopt;
  }

  /// A quote that was meant as text takes in the rows up to the next one, separators and all.
  [[nodiscard]] finding check_quotes(std::string_view row, finding found) const {
    const auto lines = static_cast<std::size_t>(std::ranges::count(row, '\n')) + 1;
    const auto separators = static_cast<std::size_t>(std::ranges::count(row, form_.separators[0]));
    if (header_.width == 1 || separators < 2 * (header_.width - 1)) return found;
    const bool whole_rows = separators == lines * (header_.width - 1);
    const bool tabs = form_.separators == "\t";
    if (tabs && whole_rows) {
      return {is::malformed, "a quote takes in whole rows; --tsv has no quoting"};
    }
    // An address of two lines often has one comma, but hardly a tab.
    if (tabs || (whole_rows && separators > 2)) {
      found.doubt = "has a quote that may take in whole rows; --tsv has no quoting";
    }
    return found;
  }

  record_format format_;
  std::string separators_;  ///< Those that a header may have.
  dialect form_;
  std::vector<std::string_view> parts_;
  bool is_routine_ = false;  ///< The row before had a key, and that is of one column.

  // The rows above the header.
  bool seeking_ = true;
  std::uint64_t titles_ = 0;
  std::string title_;  ///< The first.
  std::size_t most_values_ = 0;
  std::string fullest_;  ///< Tells of the one that is most like a header.

  reading header_;
  std::uint64_t header_line_ = 0;
  std::string names_;
  std::bitset<sketches> name_sketches_;
  std::size_t key_sketch_ = sketches;  ///< Of the name of the key's first column.
  unsigned char initial_ = 0;          ///< Of that name.
  bool is_first_row_ = false;
};

}  // namespace

std::unique_ptr<key_finder> table_finder(const record_format& format) {
  return std::make_unique<table>(format);
}

}  // namespace bloomery::cli
