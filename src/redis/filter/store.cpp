#include "bloomery/detail/redis/store.hpp"

#include <algorithm>
#include <mutex>

#include "bloomery/policy/blocked_layout.hpp"
#include "bloomery/policy/scattered_layout.hpp"
#include "key_operations.hpp"
#include "session.hpp"
#include "snapshot.hpp"

namespace bloomery::detail {

using namespace redis;

namespace {

class sharded_session final : public session {
 public:
  using session::session;

  void contains(batch digests, bool* answers) override {
    std::ranges::transform(run(action::test, digests), answers,
                           [](unsigned least) { return least != 0; });
  }

  void change(const log_record& wanted, bool* answers) override {
    const bool erases = wanted.operation == log_operation::erase;
    const action inserts = answers == nullptr ? action::raise_blindly : action::raise;
    const std::vector<unsigned> before = run(erases ? action::lower : inserts, wanted.digests);
    if (answers == nullptr) return;
    std::ranges::transform(before, answers, [&](unsigned least) { return (least != 0) == erases; });
  }

  [[nodiscard]] std::uint64_t count(digest hashed) override {
    return run(action::test, {&hashed, 1}).front();
  }

  [[nodiscard]] std::uint64_t size_bytes() override { return bloomery::size_bytes(describe()); }

  [[nodiscard]] descriptor describe() override {
    const std::unique_lock turn = take_turn();
    return read_whole([this] { return with_loads(); });
  }

  [[nodiscard]] std::vector<slice_fill> fill() override {
    const std::unique_lock turn = take_turn();
    return read_whole([this] {
      std::vector<slice_fill> result;
      for (std::size_t at = 0; at < description().slices.size(); ++at) {
        const occupancy_stats found = shards(at).occupancy(layout().error_rate);
        static_cast<void>(added_keys(at));  // A shard that is there now was there before.
        result.push_back({found, description().slices[at].shape, shards(at).count()});
      }
      return result;
    });
  }

  [[nodiscard]] descriptor read_cells(const word_source& room) override {
    const std::unique_lock turn = take_turn();
    return read_whole([&] {
      // No memory is taken on the word of the manifest alone: first the shards have to be there.
      const descriptor before = with_loads();
      for (std::size_t at = 0; at < before.slices.size(); ++at) {
        shards(at).read(room(at, before.slices[at].shape.cells * before.cell_bits));
      }
      return with_loads();  // Read after the cells, the loads cover every key in them.
    });
  }

 private:
  [[nodiscard]] std::vector<unsigned> run(action what, batch digests) {
    std::vector<target> keys;
    for (const digest each : digests) keys.push_back({each, keys.size()});
    std::vector<unsigned> answers(keys.size());
    const std::unique_lock turn = take_turn();
    recheck();
    if (!grows(description())) {
      redis::apply(*this, what, std::move(keys), answers);
    } else if (what == action::test) {
      find_in_chain(*this, std::move(keys), answers);
    } else {
      add_to_chain(*this, std::move(keys), answers);
    }
    return answers;
  }

  [[nodiscard]] descriptor with_loads() {
    descriptor result = description();
    for (std::size_t at = 0; at < result.slices.size(); ++at)
      result.slices[at].load += added_keys(at);
    validate(result);
    return result;
  }
};

std::shared_ptr<session> session_of(const address& where, const layout_functions& layout,
                                    const descriptor& wanted) {
  if (is_logged(wanted)) return compact_session(where, wanted);
  return std::make_shared<sharded_session>(where, layout, stored_excess::removed_from(wanted));
}

}  // namespace

layout_functions layout_functions::of(const descriptor& made) {
  if (is_logged(made)) return {};
  const auto in = [&]<layout_policy Layout>(Layout) {
    return has_counters(made) ? of<Layout, cell::counter>() : of<Layout, cell::bit>();
  };
  if (made.layout == layout::classic::name) return in(layout::classic{});
  if (made.layout == layout::partitioned::name) return in(layout::partitioned{});
  if (made.layout == layout::blocked::name) return in(layout::blocked{});
  fail<format_error>("the layout ", made.layout, " is not one of Bloomery's own");
}

std::shared_ptr<store> store::open(const address& where, const layout_functions& layout,
                                   const descriptor& wanted) {
  std::shared_ptr<session> filter = session_of(where, layout, wanted);
  filter->find();
  return filter;
}

std::shared_ptr<store> store::create(const address& where, const layout_functions& layout,
                                     const descriptor& wanted, if_taken taken,
                                     std::optional<std::chrono::milliseconds> expires_in,
                                     std::span<const std::span<const word>> words) {
  std::shared_ptr<session> filter = session_of(where, layout, wanted);
  if (is_logged(wanted) && !words.empty()) {
    const std::vector<word> image = encode_snapshot(wanted, {words.begin(), words.end()}, {});
    filter->make(taken, std::array{std::span(image)}, expires_in);
  } else {
    // The server gets no cells yet, but every client that opens the filter has to hold them.
    if (is_logged(wanted)) compact_settings::of(wanted).check_heap();
    filter->make(taken, words, expires_in);
  }
  return filter;
}

}  // namespace bloomery::detail
