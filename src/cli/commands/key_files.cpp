// Reads each input through the decompressor and the record reader, and reports their errors and
// warnings with the name of the file and the line.
#include "key_files.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "../input/decompress.hpp"
#include "../input/key_finder.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/error.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

/// The first five bad records get a warning, and then the 10th, the 100th and so on. So an endless
/// run reports them too, but does not flood its log.
bool deserves_warning(std::uint64_t number) {
  constexpr std::uint64_t always_shown = 5;
  if (number <= always_shown) return true;
  while (number % 10 == 0) number /= 10;
  return number == 1;
}

/// Returns the values that keys of the type `keys` may have, or nothing for strings.
std::optional<integer_range> range_of(key_type keys) {
  using int32 = std::numeric_limits<std::int32_t>;
  using int64 = std::numeric_limits<std::int64_t>;
  if (keys == key_type::string) return std::nullopt;
  if (keys == key_type::int32) return integer_range{int32::min(), int32::max()};
  if (keys == key_type::int64) return integer_range{int64::min(), int64::max()};
  return integer_range{int64::min(), std::numeric_limits<std::uint64_t>::max()};
}

/// Throws `std::invalid_argument` unless the options tell whether CSV or TSV has a header. A
/// column's name implies one, but any row could have the column of some number.
void check_header_options(const arguments& args) {
  const std::vector<std::string>& columns = args.records.columns;
  if (args.records.no_header) {
    if (!columns.empty() && std::ranges::all_of(columns, is_column_number)) return;
    throw std::invalid_argument("--no-header needs --csv or --tsv, with columns by number");
  }
  if (args.header && columns.empty()) throw std::invalid_argument("--header needs --csv or --tsv");
  if (!args.header && std::ranges::any_of(columns, is_column_number)) {
    throw std::invalid_argument(
        "a column's number needs --header if the first row has the columns' names, or "
        "--no-header if it is a record");
  }
}

}  // namespace

key_files::key_files(const arguments& args, purpose use)
    : paths_(args.inputs), format_(args.records), skip_bad_(args.skip_bad), purpose_(use) {
  if (format_.delimiter && !format_.field && format_.columns.empty()) {
    throw std::invalid_argument("--delimiter needs --field or --csv");
  }
  check_header_options(args);
  if (use == purpose::dedup) {
    warnings_shown_.insert(padded_line_warning);
    // Logs have lone CRs, as from progress meters, and comparing whole lines loses none of them.
    format_.allows_lone_cr = !format_.field && format_.columns.empty() && !format_.json_pointer &&
                             format_.comment_prefix.empty();
  }
  // A conflict with `--key-type` is reported here, before the command has created any file.
  if (args.filter.keys) set_key_type(*args.filter.keys);
  if (paths_.empty()) paths_.emplace_back(standard_input_name);
  for (const std::string& path : paths_) {
    const input_status status = examine_input(path);
    if (status.is_standard_output) {  // The output would feed the input without end.
      fail<std::invalid_argument>(input_display_name(path), " is both an input and the output");
    }
    total_bytes_ = total_bytes_ && status.size_bytes
                       ? std::optional(*total_bytes_ + *status.size_bytes)
                       : std::nullopt;
  }
}

void key_files::set_key_type(key_type keys) {
  format_.integers = range_of(keys);
  if (!format_.integers) return;
  format_.allows_lone_cr = false;
  if (format_.columns.size() > 1) {
    throw std::invalid_argument("an integer key is one column; a key of several is a string");
  }
  // Blanks around an integer are not a part of the key, so these warnings do not apply.
  warnings_shown_.insert({padded_line_warning, padded_field_warning});
}

void key_files::for_each_batch(key_type keys, const batch_handler& handle,
                               const periodic_task& periodic) {
  set_key_type(keys);
  progress meter("reading keys", total_bytes_);
  try {
    for (const std::string& path : paths_) read_one(path, meter, handle, periodic);
  } catch (const stop_requested&) {
    report_totals();
    throw;
  }
  report_totals();
}

void key_files::read_one(const std::string& path, progress& meter, const batch_handler& handle,
                         const periodic_task& periodic) {
  const input_file file(path);
  const std::string name = input_display_name(path);
  const auto read_bytes = [&, is_typed = file.is_terminal()](std::span<char> buffer) {
    const std::size_t count = file.read(buffer, periodic);
    if (!is_typed) meter.advance(count);  // The meter would overwrite what the user types.
    return count;
  };
  const auto position = [&](std::uint64_t line) {
    return line == 0 ? name
                     : detail::text(name, format_.nul_separated ? ": record " : ": line ", line);
  };
  const auto warn_once = [&](std::uint64_t line, std::string_view message) {
    if (warnings_shown_.insert(message).second) warn(position(line), ' ', message);
  };
  const auto skip_record = [&](std::uint64_t line, std::string_view message) {
    if (!deserves_warning(++skipped_records_)) return;
    warn(position(line), ": ", message, " (skipped; ", skipped_records_, " so far)");
  };
  const auto on_batch = [&](const record_batch& batch) {
    if (first_columns_.empty()) first_columns_ = batch.columns;
    if (purpose_ != purpose::keys && !batch.columns.empty() && batch.columns != first_columns_) {
      fail<std::runtime_error>(name,
                               " has other columns than the first input, or another "
                               "separator, so its rows cannot be printed under that header");
    }
    if (!std::exchange(has_passed_batch_, true) || batch.header.empty()) handle(batch);
    unkeyed_records_ += batch.unkeyed.size();
    throw_if_stop_requested();
    if (periodic) periodic();
  };
  try {
    read_records(decompressed(read_bytes), format_,
                 {on_batch, warn_once, skip_bad_ ? skip_record : record_listener::line_callback()});
  } catch (const bad_record& error) {
    fail<std::runtime_error>(position(error.line), ": ", error.what(),
                             " (--skip-bad would pass over it)");
  } catch (const bad_input& error) {
    fail<std::runtime_error>(position(error.line), ": ", error.what());
  }
}

void key_files::report_totals() const {
  if (skipped_records_ != 0)
    warn("skipped ", skipped_records_, " bad record", skipped_records_ == 1 ? "" : "s");
  if (unkeyed_records_ != 0) {
    warn(unkeyed_records_, unkeyed_records_ == 1 ? " record has" : " records have",
         " an empty key, which ",
         purpose_ == purpose::dedup ? "is never a repeat" : "no filter holds");
  }
}

}  // namespace bloomery::cli
