#include "redis_filter.hpp"

#include <stdexcept>
#include <system_error>
#include <utility>
#include <vector>

#include "bloomery/policy/hasher.hpp"
#include "bloomery/redis/error.hpp"
#include "bloomery/redis/store.hpp"
#include "filter_files.hpp"
#include "kinds.hpp"

namespace bloomery::cli {
namespace {

using detail::fail;

redis::layout_functions functions_for(const descriptor& description) {
  return with_policies(description, []<layout_policy Layout, cell_policy Cell>(Layout, Cell) {
    return redis::layout_functions::of<Layout, Cell>();
  });
}

void check_shareable(const descriptor& description) {
  if (description.kind == filter_kind::window ||
      (description.kind == filter_kind::scalable && description.cell_bits != cell::bit::bits)) {
    fail<std::invalid_argument>("a ", name_of_kind(description),
                                " filter cannot be kept in Redis; the standard, partitioned, "
                                "blocked, counting and scalable kinds can");
  }
}

redis::store open_store(const redis::address& where, purpose use) {
  const descriptor found = redis::read_descriptor(where);
  if (use == purpose::keys) check_string_keys(found);
  return {where, functions_for(found), found};
}

/// A store sees only digests, so one class serves every kind.
class shared final : public any_filter {
 public:
  explicit shared(const redis::store& cells) : cells_(cells) {}

  void may_contain(key_batch keys, std::span<bool> answers) override {
    cells_.contains(digests_of(keys), answers.data());
  }

  void insert(key_batch keys, std::span<bool> was_new) override {
    cells_.insert(digests_of(keys), was_new.empty() ? nullptr : was_new.data());
  }

  void erase(key_batch keys, std::span<bool> was_there) override {
    cells_.erase(digests_of(keys), was_there.data());
  }

  [[nodiscard]] descriptor describe() const override { return cells_.describe(); }

  [[nodiscard]] survey take_survey() const override {
    survey result;
    for (const redis::slice_fill& each : cells_.fill()) {
      result.slices.push_back(
          {each.occupied_cells, {each.estimated_size, each.estimated_error_rate}});
      result.now.keys += each.estimated_size;
      result.now.error_rate += (1 - result.now.error_rate) * each.estimated_error_rate;
    }
    return result;
  }

 private:
  [[nodiscard]] std::vector<digest> digests_of(key_batch keys) const {
    std::vector<digest> digests;
    digests.reserve(keys.size());
    const seed salt = cells_.hash_seed();
    for (const std::string_view key : keys) digests.push_back(default_hasher{}(key, salt));
    return digests;
  }

  redis::store cells_;
};

}  // namespace

void create_shared(const std::string& url, descriptor recipe, if_exists existing) {
  check_shareable(recipe);
  recipe.slices = planned_slices(recipe);
  try {
    const redis::store created(
        url, functions_for(recipe), recipe,
        existing == if_exists::replace ? redis::if_taken::replace : redis::if_taken::refuse);
  } catch (const std::system_error& error) {
    if (error.code() != redis::errc::exists) throw;
    refuse_to_replace(url);
  }
}

std::unique_ptr<any_filter> open_shared(const std::string& url, purpose use) {
  return std::make_unique<shared>(open_store(url, use));
}

void push_shared(const native_filter& filter, const std::string& url) {
  const descriptor description = filter.describe();
  check_shareable(description);
  const redis::store pushed(url, functions_for(description), description, redis::if_taken::replace,
                            filter.slice_words());
}

std::unique_ptr<native_filter> pull_shared(const std::string& url) {
  std::vector<storage::owned<>> slices;
  const descriptor pulled = open_store(url, purpose::inspection)
                                .read_cells([&](std::size_t index, std::uint64_t bit_count) {
                                  slices.resize(index);
                                  return slices.emplace_back(bit_count).words();
                                });
  return restore_native(pulled, [&](std::size_t index) { return std::move(slices[index]); });
}

}  // namespace bloomery::cli
