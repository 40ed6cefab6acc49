#include "native_filter.hpp"

#include <string>
#include <type_traits>
#include <utility>

#include "bloomery/filter/aliases.hpp"
#include "bloomery/io/stored_filter.hpp"
#include "kinds.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

descriptor with_string_keys(descriptor description) {
  description.hashing = identity_of<default_hasher, std::string>();
  return description;
}

/// Cells do not depend on the key type, so a filter of strings holds those of any filter, and the
/// true identity of the keys is kept beside it.
template <stored_filter Filter>
class native final : public adapter<native_filter, Filter> {
  using base = adapter<native_filter, Filter>;
  using base::filter;

 public:
  native(Filter cells, hash_identity hashing)
      : base(std::move(cells)), hashing_(std::move(hashing)) {}

  [[nodiscard]] descriptor describe() const override {
    descriptor result = filter().describe();
    result.hashing = hashing_;
    return result;
  }

  [[nodiscard]] survey take_survey() const override {
    using view = slice<typename Filter::layout_type, typename Filter::cell_type, storage::view>;
    const descriptor description = describe();
    survey result{estimates_of(filter()), {}};
    for (const std::span<const word> words : filter().slice_words()) {
      const view cells(description.slices[result.slices.size()].shape,
                       storage::view(words, nullptr));
      result.slices.push_back({cells.occupied_cells(), estimates_of(cells)});
    }
    return result;
  }

  [[nodiscard]] std::vector<std::span<const word>> slice_words() const override {
    return filter().slice_words();
  }

  void merge(const native_filter& other) override {
    check_opens_as(other.describe(), describe());
    if constexpr (requires { filter().merge(filter()); }) {
      filter().merge(static_cast<const native&>(other).filter());
    } else {
      fail<std::invalid_argument>("window filters do not merge: each forgets in its own order");
    }
  }

  std::uint64_t fold([[maybe_unused]] double error_rate) override {
    if constexpr (requires { filter().fold(error_rate); }) {
      return filter().fold(error_rate);
    } else {
      fail<std::invalid_argument>("a ", name_of_kind(describe()),
                                  " filter does not fold; the standard, partitioned, blocked and "
                                  "counting kinds do");
    }
  }

 private:
  hash_identity hashing_;
};

/// `make` is given the `std::type_identity` of the filter that `description` stands for.
template <class Make>
std::unique_ptr<native_filter> make_as(const descriptor& description, Make make) {
  const auto wrap = [&]<stored_filter Filter>(std::type_identity<Filter> type) {
    return std::unique_ptr<native_filter>(
        std::make_unique<native<Filter>>(make(type), description.hashing));
  };
  return with_policies(description, [&]<layout_policy Layout, cell_policy Cell>(Layout, Cell) {
    if (description.kind == filter_kind::fixed) {
      return wrap(std::type_identity<basic_filter<std::string, Layout, Cell>>{});
    }
    if (description.kind == filter_kind::scalable) {
      return wrap(std::type_identity<basic_scalable_filter<std::string, Layout, Cell>>{});
    }
    return wrap(std::type_identity<window_filter<std::string, Layout>>{});
  });
}

}  // namespace

std::unique_ptr<native_filter> make_native(const descriptor& recipe) {
  return make_as(recipe, [&]<stored_filter Filter>(std::type_identity<Filter>) {
    return Filter(recipe.capacity, recipe.error_rate, recipe.hash_seed);
  });
}

std::unique_ptr<native_filter> restore_native(
    const descriptor& stored, const std::function<storage::owned<>(std::size_t)>& cells) {
  return make_as(stored, [&]<stored_filter Filter>(std::type_identity<Filter>) {
    return Filter::restore(with_string_keys(stored), cells);
  });
}

std::unique_ptr<native_filter> read_native(image_reader& image) {
  return restore_native(image.description(),
                        [&](std::size_t at) { return image.read_slice<storage::owned<>>(at); });
}

void check_string_keys(const descriptor& description) {
  check_opens_as(description, with_string_keys(description));
}

}  // namespace bloomery::cli
