// A compact filter that is shared: each client loads the snapshot, and replays the log on its copy.
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "session.hpp"
#include "snapshot.hpp"
#include "stream.hpp"

namespace bloomery::redis {
namespace {

using detail::compact_copy;
using detail::log_record;

/// However small the filter, a snapshot waits for so many bytes of log.
constexpr std::uint64_t least_log_bytes = std::uint64_t{512} << 10;

class replaying_session final : public session {
 public:
  using session::session;

  void contains(batch digests, bool* answers) override {
    const std::unique_lock turn = take_turn_to_read();
    copy().may_contain_many(digests, std::span(answers, digests.size()));
  }

  [[nodiscard]] bool contains_one(digest hashed) override {
    const std::unique_lock turn = take_turn_to_read();
    return copy().may_contain(hashed);
  }

  void change(const log_record& wanted, bool* answers) override {
    const std::unique_lock turn = take_turn();
    for (batch rest = wanted.digests; !rest.empty();) {
      const batch part = rest.first(std::min(rest.size(), answers_.size()));
      rest = rest.subspan(part.size());
      recheck();
      if (!is_loaded()) catch_up();
      // A record of a call that failed may yet arrive, and a forked child has records of its own.
      if (std::exchange(process_, 0) != ::getpid()) writer_ = random_seed().value | 1;
      save_if_due();
      const receipt outcome = append({wanted.operation, part, wanted.argument});
      process_ = ::getpid();
      if (outcome.refused != 0) throw std::length_error(refusal_);
      for (std::size_t at = 0; answers != nullptr && at < part.size(); ++at) {
        *answers++ = (outcome.answers[at / word_bits] >> at % word_bits & 1) != 0;
      }
    }
  }

  void read_copy(const std::function<void(const compact_copy&)>& use) override {
    const std::unique_lock turn = take_turn_to_read();
    use(copy());
  }

  [[nodiscard]] std::uint64_t count(digest hashed) override {
    const std::unique_lock turn = take_turn_to_read();
    return copy().count(hashed);
  }

  [[nodiscard]] std::uint64_t size_bytes() override {
    const std::unique_lock turn = take_turn_to_read();
    return copy().size_bytes();
  }

  [[nodiscard]] std::vector<detail::slice_fill> fill() override {
    const std::unique_lock turn = take_turn_to_read();
    return {{{0, copy().estimated_size(), copy().estimated_error_rate()}}};
  }

  [[nodiscard]] descriptor describe() override {
    const std::unique_lock turn = take_turn_to_read();
    return own_description();
  }

  [[nodiscard]] descriptor read_cells(const word_source& room) override {
    const std::unique_lock turn = take_turn();
    catch_up();
    std::size_t index = 0;
    for (const std::span<const word> table : copy().slice_words()) {
      std::ranges::copy(table, room(index++, table.size() * word_bits).begin());
    }
    return own_description();
  }

 private:
  [[nodiscard]] compact_copy& copy() { return *copy_; }
  [[nodiscard]] log_stream log() { return {servers(), stored()}; }
  [[nodiscard]] const address& where() { return servers().where(); }
  [[nodiscard]] bool has_same_log() const { return log_id_ == stored().slice_ids[log_slice]; }
  [[nodiscard]] bool is_loaded() const { return copy_ && has_same_log(); }

  [[nodiscard]] descriptor own_description() {
    descriptor made = copy().describe();
    made.hashing = description().hashing;
    made.hash_seed = description().hash_seed;
    return made;
  }

  /// A request that another thread has sent since this call began serves for it too.
  [[nodiscard]] std::unique_lock<std::mutex> take_turn_to_read() {
    const clock::time_point begun = clock::now();
    std::unique_lock turn = take_turn();
    if (!asked_ || !is_loaded() ||
        std::chrono::floor<std::chrono::milliseconds>(begun - *asked_) >=
            where().options().max_staleness) {
      catch_up();
    }
    return turn;
  }

  void catch_up() {
    recheck();
    replay_pages([this] { return log().read(position_); });
  }

  /// Replays the pages that `ask` gets, until one is complete.
  template <std::invocable Ask>
  void replay_pages(Ask ask) {
    constexpr int most_loads = 20;
    asked_.reset();
    for (int loads = 0; !asked_;) {
      if (!is_loaded()) load();
      const clock::time_point asking = clock::now();
      const log_page page = ask();
      for (const log_page::step& each : page.steps) replay(each);
      if (page.complete) asked_ = asking;
      if (page.continues) continue;
      reload();
      if (has_same_log() && (lost_ || stored().snapshot.place <= position_.place)) report_loss();
      if (++loads > most_loads) {
        fail_with(errc::unreachable, to_string(where()), " changes faster than it can be loaded");
      }
      copy_.reset();
    }
  }

  [[noreturn]] void report_loss() {
    lost_ = true;
    fail_with(errc::lost, to_string(where()),
              ": its log was deleted, or has gone back to an earlier state as after a restart or a "
              "failover; open it again to go on without the latest changes");
  }

  void load() {
    if (lost_) reload();
    if (lost_ && has_same_log()) report_loss();
    copy_.reset();
    const std::vector<word> image = read_whole([this] {
      const slice_shards pieces = shards(snapshot_slice);
      static_cast<void>(pieces.added_keys());  // No memory is taken before they are seen to exist.
      std::vector<word> words(stored().snapshot_words);
      pieces.read(words);
      return words;
    });
    snapshot found = decode_snapshot(description(), image);
    const bool is_later = has_same_log() && stored().snapshot.place > position_.place;
    if (is_later && !found.latest.follow(latest_)) report_loss();
    latest_ = std::move(found.latest);
    copy_ = std::move(found.filter);
    position_ = stored().snapshot;
    log_id_ = stored().slice_ids[log_slice];
    lost_ = false;
    next_try_ = 0;
  }

  void replay(const log_page::step& step) {
    if (step.writer != 0) {
      std::optional<log_record> change =
          detail::decode_record(std::as_bytes(std::span(step.record)), step.writer, digests_);
      if (!change) {
        detail::fail<format_error>(to_string(where()), ": record ", step.after.place,
                                   " of its log is damaged");
      }
      receipt outcome{step.writer, step.after.place, 0, {}};
      try {
        detail::apply(*change, detail::core_access::of(copy()), answers_.data());
      } catch (const std::length_error& full) {  // Every client stops at the same key.
        outcome.refused = 1;
        refusal_ = full.what();
      } catch (...) {
        copy_.reset();
        process_ = 0;  // It will pass its own records again.
        throw;
      }
      for (std::size_t at = 0; at < digests_.size(); ++at) {
        outcome.answers[at / word_bits] |= word{answers_[at]} << at % word_bits;
      }
      latest_.add(outcome);
    }
    position_ = step.after;
  }

  [[nodiscard]] log_page send(std::uint64_t writer, std::string_view bytes) {
    return log().append(position_, (writer_ >> 16) + ++tries_, writer, bytes);
  }

  /// If no reply comes, it goes on for one more timeout to find the record or to append it.
  [[nodiscard]] receipt append(const log_record& change) {
    std::string bytes(change.size_bytes(), '\0');
    detail::encode_record(change, writer_, std::as_writable_bytes(std::span(bytes)));
    std::optional<clock::time_point> in_doubt_until;
    std::optional<receipt> own;
    std::uint64_t first_log = 0;
    std::uint64_t start = 0;
    const auto ask = [&] {
      if (!in_doubt_until) {
        first_log = log_id_;
        start = position_.place;
      }
      if (!own && log_id_ == first_log) own = latest_.after(start, writer_);
      if (!own && (log_id_ != first_log || !latest_.complete_after(start))) {
        in_doubt_until = clock::now();
        fail_with(errc::unknown_outcome, to_string(where()), ": its log no longer tells");
      }
      return send(own ? 0 : writer_, bytes);
    };
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
      try {
        replay_pages(ask);
        return own ? *own : latest_.after(start, writer_).value();
      } catch (const std::system_error& failure) {
        const bool is_doubt = failure.code() == errc::unknown_outcome;
        if (failure.code() == errc::lost || (!in_doubt_until && !is_doubt)) throw;
        if (!in_doubt_until) in_doubt_until = clock::now() + where().options().timeout;
        if (clock::now() < *in_doubt_until) continue;
        if (is_doubt) throw;
        fail_with(errc::unknown_outcome, failure.what());
      }
    }
  }

  /// Whether the log since the snapshot is so many thirds of the filter, or the filter has shrunk.
  [[nodiscard]] bool is_due(std::uint64_t thirds) {
    const std::uint64_t size = copy().size_bytes();
    return position_.weight >
               stored().snapshot.weight + thirds * std::max(least_log_bytes, size / 3) ||
           stored().snapshot_words * sizeof(word) > size + size / 4 + thirds * least_log_bytes;
  }

  /// One client writes the snapshot, and the others wait only if the log gets twice too long. It is
  /// trimmed only to the snapshot before, so that a client which is a little behind need not load.
  void save_if_due() {
    if (!is_due(1) || (position_.weight < next_try_ && !is_due(2))) return;
    next_try_ = position_.weight + least_log_bytes / 4;
    try {
      change_alone([this] { return is_due(2); }, [this] { save_snapshot(); });
    } catch (const std::system_error& failure) {
      // The filter is the same with either snapshot, and a real loss shows again at once.
      if (failure.code() != errc::unknown_outcome && failure.code() != errc::lost) throw;
    }
  }

  void save_snapshot() {
    // This waits for the replicas, so that no failover can take what the snapshot has.
    replay_pages([this] { return send(0, {}); });
    if (!is_due(1)) return;
    log().trim_to(stored().snapshot);
    const std::vector<word> image =
        encode_snapshot(own_description(), copy().slice_words(), latest_);
    manifest next = stored();
    next.slice_ids.pop_back();
    next.snapshot = position_;
    next.snapshot_words = image.size();
    put_in_place(next, std::array{std::span(image)});
  }

  /// None before the first call, or while it is to be loaded again.
  std::optional<compact_copy> copy_;
  receipts latest_;
  std::uint64_t log_id_ = 0;
  log_position position_;
  std::optional<clock::time_point> asked_;  ///< The copy has all that was in the log then.
  bool lost_ = false;
  std::uint64_t next_try_ = 0;  ///< The weight at which to try for a snapshot again.

  pid_t process_ = 0;  ///< The one that may go on as `writer_`.
  std::uint64_t writer_ = 0;
  std::uint64_t tries_ = 0;

  std::vector<digest> digests_;
  std::array<bool, kernel::chunk_size> answers_{};
  std::string refusal_ = "the filter cannot take more keys";
};

}  // namespace

std::shared_ptr<session> compact_session(const address& where, const descriptor& wanted) {
  return std::make_shared<replaying_session>(where, layout_functions{}, wanted);
}

}  // namespace bloomery::redis
