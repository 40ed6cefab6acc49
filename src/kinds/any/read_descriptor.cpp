// The description of a stored filter. Replaying a log needs the table of kinds, so only a program
// that asks for a description links this.
#include "bloomery/any_filter.hpp"
#include "bloomery/detail/kinds.hpp"
#include "bloomery/file.hpp"

namespace bloomery {

descriptor read_descriptor(const std::filesystem::path& path) {
  return detail::read_steadily(path, [&] {
    image_reader reader(file_source(path));
    if (!reader.logged() || detail::find_kind(reader.description()) == nullptr) {
      return reader.description();
    }
    return load<any_filter<digest>>(reader).describe();
  });
}

}  // namespace bloomery
