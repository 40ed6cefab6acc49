// Chooses the key finder for a format, and builds the finders' error messages.
#include "key_finder.hpp"

namespace bloomery::cli {

find_result key_finder::bad_result(std::initializer_list<std::string_view> message_parts) {
  error_message_.clear();
  for (const std::string_view part : message_parts) error_message_ += part;
  return {record_status::bad, error_message_};
}

std::unique_ptr<key_finder> make_key_finder(const record_format& format) {
  if (!format.columns.empty()) return make_csv_key_finder(format);
  if (format.json_pointer) return make_json_key_finder(format);
  if (format.field || !format.comment_prefix.empty()) return make_field_key_finder(format);
  return nullptr;
}

}  // namespace bloomery::cli
