// Filters on a Redis server or cluster and their subcommands, in a build with BLOOMERY_REDIS.
#include <set>
#include <system_error>
#include <vector>

#include "../commands/commands.hpp"
#include "../terminal/console.hpp"
#include "../terminal/stop_signals.hpp"
#include "bloomery/detail/redis/lease.hpp"
#include "bloomery/redis/error.hpp"
#include "bloomery/redis/transfer.hpp"
#include "store.hpp"

namespace bloomery::cli {
namespace {

/// A store sees only digests, so one class serves every kind.
class shared final : public digest_filter {
 public:
  shared(const detail::kind& row, std::shared_ptr<detail::store> cells)
      : digest_filter(row.name, row.can), cells_(std::move(cells)) {}

  void contains(batch digests, bool* answers) const override { cells_->contains(digests, answers); }
  void insert(batch digests, bool* answers) override {
    cells_->change({detail::log_operation::insert, digests}, answers);
  }
  void erase(batch digests, bool* answers) override {
    cells_->change({detail::log_operation::erase, digests}, answers);
  }

  [[nodiscard]] descriptor describe() const override { return cells_->describe(); }
  [[nodiscard]] std::uint64_t size_bytes() const override { return cells_->size_bytes(); }

  [[nodiscard]] detail::filter_occupancy occupancy() const override {
    const std::vector<detail::slice_fill> slices = cells_->fill();
    return {detail::combined(slices), {slices.begin(), slices.end()}};
  }

  [[nodiscard]] std::vector<detail::report_field> facts() const override {
    std::vector<detail::report_field> all = digest_filter::facts();
    cells_->read_copy([&](const auto& copy) { detail::core_access::of(copy).report(all); });
    return all;
  }

 private:
  std::shared_ptr<detail::store> cells_;
};

redis::address address_of(const std::string& url) {
  redis::address where(url);
  static std::set<std::string> warned;
  if (const std::string hint = detail::database_hint(where);
      !hint.empty() && url.find("db=") == std::string::npos && warned.insert(url).second) {
    warn("in ", url, ' ', hint);
  }
  return where;
}

}  // namespace

void create_shared(const location& where, const detail::filter_request& wanted,
                   if_exists existing) {
  const detail::kind& row = detail::kind_of(wanted);
  detail::check_shares(row);
  const descriptor planned = row.plan(wanted).made;
  try {
    detail::store::create(
        address_of(where.name), detail::layout_functions::of(planned), planned,
        existing == if_exists::replace ? redis::if_taken::replace : redis::if_taken::refuse,
        where.expires_in);
  } catch (const std::system_error& error) {
    if (error.code() != redis::errc::exists) throw;
    refuse_to_replace(where.name);
  }
}

filter_ptr open_shared(const std::string& url) {
  const descriptor found = redis::read_descriptor(address_of(url));
  return std::make_unique<shared>(
      detail::kind_of(found), detail::store::open(url, detail::layout_functions::of(found), found));
}

line_lease lease_shared(const std::string& url) {
  return [held = std::make_shared<detail::lease>(url, "printing")](std::span<const digest> lines) {
    held->take(lines, [] {
      check_not_stopped();
      return true;
    });
  };
}

exit_status push(const arguments& given) {
  const any_filter<digest> filter(read_native(given.filter.name).held);
  redis::push(filter, address_of(given.url), if_exists::replace, given.filter.expires_in);
  return exit_status::success;
}

exit_status pull(const arguments& given) {
  destination file(given.filter.name, if_exists::replace);
  const auto filter = redis::pull<any_filter<digest>>(address_of(given.url));
  file.save(detail::core_access::of(filter).read());
  return exit_status::success;
}

exit_status drop(const arguments& given) {
  if (redis::drop(address_of(given.url), redis::strays::swept)) return exit_status::success;
  throw std::system_error(redis::errc::not_found, given.url);
}

}  // namespace bloomery::cli
