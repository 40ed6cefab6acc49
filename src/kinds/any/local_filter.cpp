// Makes, restores and copies local filters, through the registry.
#include "bloomery/detail/any/local_filter.hpp"

#include <algorithm>

#include "bloomery/detail/any/registry.hpp"

namespace bloomery::detail {

void local_filter::write(const byte_sink& sink) const {
  write_image(describe(), slice_words(), sink);
}

std::unique_ptr<local_filter> make_filter(const filter_request& request) {
  const registered_kind& kind = kind_of(request);
  return kind.make(kind, request);
}

std::unique_ptr<local_filter> restore_filter(const descriptor& stored,
                                             const section_source<storage::owned<>>& sections) {
  const registered_kind& kind = kind_of(stored);
  return kind.restore(kind, stored, sections);
}

std::unique_ptr<local_filter> restore_filter(const descriptor& stored,
                                             const section_source<storage::view>& sections) {
  const registered_kind& kind = kind_of(stored);
  return kind.restore_view(kind, stored, sections);
}

std::unique_ptr<local_filter> copy_filter(const descriptor& description,
                                          std::span<const std::span<const word>> words) {
  const section_source<storage::owned<>> copy_section = [&](std::size_t index) {
    // A slice's storage has exactly the bits of its cells. Other sections are whole words.
    storage::owned<> copy(index < description.slices.size()
                              ? description.slices[index].shape.cells * description.cell_bits
                              : words[index].size() * word_bits);
    std::ranges::copy(words[index], copy.words().begin());
    return copy;
  };
  return restore_filter(description, copy_section);
}

std::unique_ptr<local_filter> view_as_scalable(const local_filter& fixed) {
  const descriptor stored = fixed.describe();
  const registered_kind& kind = kind_of(descriptor{
      .kind = filter_kind::scalable, .cell_bits = stored.cell_bits, .layout = stored.layout});
  return kind.restore_view(kind, stored, [words = fixed.slice_words()](std::size_t index) {
    return storage::view(words[index], nullptr);
  });
}

const local_filter& blank_filter() {
  static const std::unique_ptr<local_filter> blank =
      restore_filter(kind_of(filter_request{"scalable"}).blank, section_source<storage::owned<>>());
  return *blank;
}

}  // namespace bloomery::detail
