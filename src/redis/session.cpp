#include "session.hpp"

#include <stdexcept>
#include <string_view>
#include <thread>
#include <utility>

#include "failure.hpp"
#include "publish.hpp"

namespace bloomery::redis {
namespace {

/// About the time that a server takes to allocate one shard.
constexpr std::chrono::milliseconds growth_poll(2);

void check_made_alike(const address& where, const descriptor& stored, const descriptor& wanted) {
  const auto check = [&](std::string_view field, auto theirs, auto ours) {
    if (theirs == ours) return;
    detail::fail<std::invalid_argument>(to_string(where), " exists with the ", field, ' ', theirs,
                                        ", not ", ours);
  };
  check("capacity", stored.capacity, wanted.capacity);
  check("error rate", stored.error_rate, wanted.error_rate);
  check("seed", stored.hash_seed.value, wanted.hash_seed.value);
  check("growth factor", stored.growth.growth_factor, wanted.growth.growth_factor);
  check("tightening ratio", stored.growth.tightening_ratio, wanted.growth.tightening_ratio);
  check("memory cap", stored.growth.max_bytes, wanted.growth.max_bytes);
  // A geometry that was planned may differ between releases, and serves as well.
  if (wanted.capacity == 0) check_same(stored.slices.front().shape, wanted.slices.front().shape);
}

}  // namespace

session::session(const address& where, const layout_functions& layout, descriptor wanted)
    : servers_(where), layout_(layout), wanted_(std::move(wanted)) {}

void session::open() { adopt(read_manifest(servers_)); }

void session::create(if_taken taken, std::span<const std::span<const word>> words) {
  bool made = false;
  const auto allowed = [&](const std::optional<manifest>& current) {
    return made = !current || taken == if_taken::replace;
  };
  manifest result = publish(servers_, {0, {}, wanted_}, allowed, words).value();
  if (!made && taken == if_taken::refuse) fail_with(errc::exists, to_string(servers_.where()));
  adopt(std::move(result));
  check_made_alike(servers_.where(), description(), wanted_);
}

bool session::reload() { return follow(find_manifest(servers_)); }

void session::recheck() {
  if (clock::now() - checked_ >= servers_.where().options().recheck) reload();
}

void session::recover(const missing_shard& gap) {
  if (reload()) return;
  fail_with(errc::lost, to_string(servers_.where()), ": shard ", gap.shard, " of slice ", gap.slice,
            " was deleted or evicted");
}

void session::grow() {
  if (reload()) return;
  manifest longer = manifest_;
  longer.description.slices.push_back(detail::next_slice(description(), layout_.plan));

  // The swap of manifests alone makes growth safe. This key only keeps a fleet from allocating one
  // large slice each: the others wait, but not for long, since its holder may have died.
  const std::chrono::milliseconds timeout = servers_.where().options().timeout;
  const std::string key = shards(manifest_.slice_ids.size() - 1).map().growth_key();
  const reply claim =
      servers_.run(command("SET", key, in_doubt::resend)
                       .add("1", "NX", "PX", static_cast<std::uint64_t>(timeout.count())));
  if (claim->type == REDIS_REPLY_NIL) {
    for (const clock::time_point end = clock::now() + timeout / 2; clock::now() < end;) {
      std::this_thread::sleep_for(growth_poll);
      if (reload()) return;
    }
  }
  follow(publish(servers_, std::move(longer),
                 [this](const std::optional<manifest>& current) { return current == manifest_; }));
}

void session::clear() {
  reload();
  descriptor empty = description();
  if (grows(empty)) {
    empty.slices.clear();
    empty.slices.push_back(detail::next_slice(empty, layout_.plan));
  }
  follow(publish(servers_, {0, {}, std::move(empty)},
                 [this](const std::optional<manifest>& current) { return is_successor(current); }));
}

bool session::is_successor(const std::optional<manifest>& current) const {
  if (!current || current->identity != manifest_.identity) return false;
  try {
    check_opens_as(current->description, wanted_);
  } catch (const format_error&) {
    return false;
  }
  return current->description.hash_seed == description().hash_seed;
}

bool session::follow(std::optional<manifest> current) {
  if (!is_successor(current)) {
    const bool replaced = current && current->identity == manifest_.identity;
    fail_with(errc::lost, to_string(servers_.where()),
              replaced ? " was replaced by a filter of another type or seed" : " was dropped");
  }
  const bool changed = *current != manifest_;
  adopt(std::move(*current));
  return changed;
}

void session::adopt(manifest current) {
  check_opens_as(current.description, wanted_);
  for (const slice_descriptor& each : current.description.slices) layout_.check_stored(each.shape);
  manifest_ = std::move(current);
  checked_ = clock::now();
}

}  // namespace bloomery::redis
