#include "bloomery/redis/store.hpp"

#include <algorithm>
#include <mutex>

#include "key_operations.hpp"
#include "session.hpp"

namespace bloomery::redis {
namespace {

bool is_chain(const session& filter) { return filter.description().kind == filter_kind::scalable; }

/// Answers `present` for the keys that were present before, and its opposite for the others.
void report(const std::vector<unsigned>& before, bool present, bool* answers) {
  if (answers == nullptr) return;
  std::transform(before.begin(), before.end(), answers,
                 [present](unsigned least) { return (least != 0) == present; });
}

descriptor with_loads(session& filter) {
  descriptor result = filter.description();
  for (std::size_t at = 0; at < result.slices.size(); ++at) {
    result.slices[at].load += filter.shards(at).added_keys();
  }
  validate(result);
  return result;
}

slice_fill fill_of(session& filter, std::size_t slice) {
  const slice_shards shards = filter.shards(slice);
  slice_fill result{filter.description().slices[slice].shape, shards.map().count(),
                    shards.occupied_cells()};
  result.estimated_size = keys_for_occupancy(result.shape, result.occupied_cells);
  if (result.occupied_cells >= result.shape.cells) {
    result.estimated_error_rate = 1;
  } else if (result.occupied_cells != 0) {
    result.estimated_error_rate = filter.layout().error_rate(result.shape, result.estimated_size);
  }
  return result;
}

}  // namespace

struct store::state {
  state(const address& where, const layout_functions& layout, const descriptor& wanted)
      : filter(where, layout, wanted) {}

  /// Waits for this thread's turn, and rechecks the head if that is due.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn() {
    std::unique_lock turn(mutex);
    filter.recheck();
    return turn;
  }

  std::mutex mutex;
  session filter;
  seed hash_seed;  ///< Never changes, so it is read without the lock.
};

store::store(const address& where, const layout_functions& layout, const descriptor& wanted)
    : state_(std::make_shared<state>(where, layout, wanted)) {
  state_->filter.open();
  state_->hash_seed = state_->filter.description().hash_seed;
}

store::store(const address& where, const layout_functions& layout, const descriptor& wanted,
             if_taken taken, std::span<const std::span<const word>> words)
    : state_(std::make_shared<state>(where, layout, wanted)) {
  state_->filter.create(taken, words);
  state_->hash_seed = wanted.hash_seed;
}

void store::contains(std::span<const digest> digests, bool* answers) const {
  const std::unique_lock turn = state_->take_turn();
  session& filter = state_->filter;
  report(is_chain(filter) ? find_in_chain(filter, digests) : apply(filter, action::test, digests),
         true, answers);
}

void store::insert(std::span<const digest> digests, bool* answers) {
  const std::unique_lock turn = state_->take_turn();
  session& filter = state_->filter;
  const bool blind = answers == nullptr && filter.description().cell_bits == 1;
  report(is_chain(filter) ? add_to_chain(filter, digests)
                          : apply(filter, blind ? action::set_blindly : action::raise, digests),
         false, answers);
}

void store::erase(std::span<const digest> digests, bool* answers) {
  const std::unique_lock turn = state_->take_turn();
  report(apply(state_->filter, action::lower, digests), true, answers);
}

unsigned store::count(digest hashed) const {
  const std::unique_lock turn = state_->take_turn();
  return apply(state_->filter, action::test, {&hashed, 1}).front();
}

void store::clear() {
  const std::unique_lock turn = state_->take_turn();
  state_->filter.clear();
}

seed store::hash_seed() const noexcept { return state_->hash_seed; }

std::uint64_t store::size_bytes() const {
  const descriptor now = describe();
  std::uint64_t total = 0;
  for (const slice_descriptor& each : now.slices) {
    total += bloomery::size_bytes(each.shape, now.cell_bits);
  }
  return total;
}

double store::estimated_size() const {
  double keys = 0;
  for (const slice_fill& each : fill()) keys += each.estimated_size;
  return keys;
}

double store::estimated_error_rate() const {
  double rate = 0;
  for (const slice_fill& each : fill()) rate += (1 - rate) * each.estimated_error_rate;
  return rate;
}

descriptor store::describe() const {
  const std::unique_lock turn = state_->take_turn();
  session& filter = state_->filter;
  return filter.read_whole([&] { return with_loads(filter); });
}

std::vector<slice_fill> store::fill() const {
  const std::unique_lock turn = state_->take_turn();
  session& filter = state_->filter;
  return filter.read_whole([&] {
    std::vector<slice_fill> result;
    while (result.size() < filter.description().slices.size()) {
      result.push_back(fill_of(filter, result.size()));
    }
    return result;
  });
}

descriptor store::read_cells(const word_source& room) const {
  const std::unique_lock turn = state_->take_turn();
  session& filter = state_->filter;
  return filter.read_whole([&] {
    // No memory is taken on the word of the head alone: first the shards have to be there.
    const descriptor before = with_loads(filter);
    for (std::size_t at = 0; at < before.slices.size(); ++at) {
      filter.shards(at).read(room(at, before.slices[at].shape.cells * before.cell_bits));
    }
    return with_loads(filter);  // Read after the cells, the loads cover every key in them.
  });
}

}  // namespace bloomery::redis
