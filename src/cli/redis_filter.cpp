#include "redis_filter.hpp"

#include <system_error>
#include <vector>

#include "bloomery/policy/hasher.hpp"
#include "bloomery/redis/error.hpp"
#include "bloomery/redis/transfer.hpp"
#include "filter_files.hpp"

namespace bloomery::cli {
namespace {

/// A store sees only digests, so one class serves every kind.
class shared final : public filter_handle {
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

  [[nodiscard]] std::uint64_t size_bytes() const override { return cells_.size_bytes(); }

  [[nodiscard]] survey take_survey() const override {
    std::vector<detail::cell_survey> slices;
    for (const redis::slice_fill& each : cells_.fill()) {
      slices.push_back({each.occupied_cells, each.estimated_size, each.estimated_error_rate});
    }
    return {detail::combined(slices), slices, detail::report_of(describe())};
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

descriptor for_lines(descriptor made) {
  made.hashing = line_filter().describe().hashing;
  return made;
}

}  // namespace

void create_shared(const std::string& url, const descriptor& recipe, if_exists existing) {
  const redis::layout_functions layout = redis::layout_functions::of(recipe);
  try {
    const redis::store created(
        url, layout, for_lines(detail::blueprint_of(recipe).made),
        existing == if_exists::replace ? redis::if_taken::replace : redis::if_taken::refuse);
  } catch (const std::system_error& error) {
    if (error.code() != redis::errc::exists) throw;
    refuse_to_replace(url);
  }
}

std::unique_ptr<filter_handle> open_shared(const std::string& url, purpose use) {
  const descriptor found = redis::read_descriptor(url);
  return std::make_unique<shared>(redis::store(url, redis::layout_functions::of(found),
                                               use == purpose::keys ? for_lines(found) : found));
}

void push_shared(const whole_filter& filter, const std::string& url) { redis::push(filter, url); }

whole_filter pull_shared(const std::string& url) { return redis::pull<whole_filter>(url); }

}  // namespace bloomery::cli
