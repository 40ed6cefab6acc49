// Opens a file whose kind of filter is not known in advance. `load` and `map` need a filter type,
// so `any_filter<digest>` serves as one: its `restore` calls `restore_filter`, and only the
// `local_filter` inside it is kept.
#include "bloomery/any_filter.hpp"
#include "bloomery/detail/any/registry.hpp"
#include "bloomery/file.hpp"

namespace bloomery {

std::shared_ptr<detail::local_filter> detail::load_filter(image_reader& reader) {
  return core_access::of(load<any_filter<digest>>(reader)).pointer();
}

std::shared_ptr<detail::local_filter> detail::map_filter(const std::filesystem::path& path) {
  return core_access::of(map<any_filter<digest>>(path, verify::no)).pointer();
}

// This function of file.hpp is defined here because a log can change the descriptor, and replaying
// a log of any kind needs the registry. Defined beside `load`, it would make every program that
// uses files link every kind.
descriptor read_descriptor(const std::filesystem::path& path) {
  return detail::read_with_retry(path, [&] {
    image_reader reader(file_source(path));
    if (!reader.logged() || detail::find_kind(reader.description()) == nullptr) {
      return reader.description();
    }
    return detail::load_filter(reader)->describe();
  });
}

}  // namespace bloomery
