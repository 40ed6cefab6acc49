// A filter as the benchmark sees it. Each maker is compiled with the flags that its rows state.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace bloomery::bench {

/// How a contender is called. Which loop over single keys is fastest depends on the filter, the
/// compiler and the processor, and the slowest can take several times as long.
enum class form {
  batch,
  single,    ///< An unrolled loop over a local filter, whose fields no store can alias.
  in_place,  ///< A walking pointer, over a filter that is a member.
  indexed,   ///< An index, over a filter that is a member.
};

/// The forms to time for a batch or for single keys. The fastest of them counts.
inline std::vector<form> loops_of(form how) {
  if (how == form::batch) return {how};
  return {form::single, form::in_place, form::indexed};
}

enum class family {
  blocked,
  standard,
  partitioned,
  blocked_counting,
  counting,
  scalable,
  scalable_counting,
  window
};

template <class Key>
class contender {
 public:
  virtual ~contender() = default;
  virtual void insert(std::span<const Key> keys, form how) = 0;
  virtual void erase(std::span<const Key> keys, form how) = 0;
  virtual void lookup(std::span<const Key> keys, bool* answers, form how) = 0;
  /// Looks up one key of each pair, which the previous answer chooses. Returns the last answer.
  virtual bool dependent_lookups(std::span<const Key> pairs) = 0;
  [[nodiscard]] virtual std::uint64_t size_bytes() const = 0;
  /// The cells of a fixed-size filter, from which a twin is filled in no time; otherwise none.
  [[nodiscard]] virtual std::span<std::byte> bytes() = 0;
  [[nodiscard]] virtual std::unique_ptr<contender> copy() const = 0;
  /// Remembers the present state, and goes back to it.
  virtual void mark() = 0;
  virtual void rewind() = 0;
};

template <class Key>
using contender_ptr = std::unique_ptr<contender<Key>>;

struct sizing {
  std::uint64_t capacity;
  double error_rate;
};

/// -O2; -O3 -march=x86-64-v3; -O3 -march=native.
enum class build { plain, avx2, native };

template <class Key, build Build = build::plain>
contender_ptr<Key> make_ours(family kind, sizing size);

/// Boost.Bloom, for the blocked and the standard family; null without it.
template <class Key, build Build>
contender_ptr<Key> make_peer(family kind, sizing size, bool huge_pages = false);

/// The textbook counting filter, or the plain chain of classic filters.
template <class Key>
contender_ptr<Key> make_textbook(family kind, sizing size);

/// No filter: it touches one prefetched random cache line per key, among `size_bytes`.
contender_ptr<std::uint64_t> make_limit(std::uint64_t size_bytes);

/// Adapts anything with Bloomery's member names. A form that `Forms` lacks falls to the other.
template <class Key, class Filter, form... Forms>
class adapter final : public contender<Key> {
 public:
  explicit adapter(Filter filter) : filter_(std::move(filter)), marked_(filter_) {}

  void insert(std::span<const Key> keys, form how) override {
    call(
        keys, how, [keys](auto& filter) { filter.insert_many(keys); },
        [](auto& filter, const Key& key, std::size_t /*at*/)
            __attribute__((always_inline)) { filter.insert(key); });
  }

  void erase(std::span<const Key> keys, form how) override {
    if constexpr (requires { filter_.erase(keys[0]); }) {
      call(
          keys, how, [keys](auto& filter) { filter.erase_many(keys); },
          [](auto& filter, const Key& key, std::size_t /*at*/)
              __attribute__((always_inline)) { filter.erase(key); });
    }
  }

  void lookup(std::span<const Key> keys, bool* answers, form how) override {
    call(
        keys, how,
        [=](const auto& filter) { filter.may_contain_many(keys, std::span(answers, keys.size())); },
        [answers](const auto& filter, const Key& key, std::size_t at)
            __attribute__((always_inline)) { answers[at] = filter.may_contain(key); });
  }

  bool dependent_lookups(std::span<const Key> pairs) override {
    bool found = false;
    if constexpr (has(form::single)) {
      for (std::size_t at = 0; at + 1 < pairs.size(); at += 2) {
        found = filter_.may_contain(pairs[at + std::size_t{found}]);
      }
    }
    return found;
  }

  [[nodiscard]] std::uint64_t size_bytes() const override { return filter_.size_bytes(); }
  [[nodiscard]] std::span<std::byte> bytes() override {
    if constexpr (requires { filter_.bytes(); }) {
      return filter_.bytes();
    } else if constexpr (requires { filter_.shape(); }) {
      const auto words = filter_.slice_words().front();
      return {const_cast<std::byte*>(std::as_bytes(words).data()), words.size_bytes()};
    }
    return {};
  }
  [[nodiscard]] contender_ptr<Key> copy() const override {
    return std::make_unique<adapter>(*this);
  }
  void mark() override { marked_ = filter_; }
  void rewind() override { filter_ = marked_; }

 private:
  static constexpr bool has(form wanted) { return ((wanted == Forms) || ...); }

  /// `all` takes the filter. `each` takes the filter, a key and the key's index.
  template <class All, class Each>
  void call(std::span<const Key> keys, form how, All all, Each each) {
    if constexpr (has(form::batch)) {
      if (how == form::batch || !has(form::single)) return with_local(all);
    }
    if constexpr (has(form::single)) {
      if (how == form::indexed) return indexed(keys, each);
      if (how == form::in_place) return walk(keys, each);
      with_local([keys, each](Filter& filter) {
        const Key* const end = keys.data() + keys.size();
        std::size_t at = 0;
#pragma GCC unroll 4
        for (const Key* key = keys.data(); key != end; ++key) each(filter, *key, at++);
      });
    }
  }

  // Each loop has a function, and so the registers, to itself.

  template <std::invocable<Filter&> Work>
  [[gnu::noinline]] void with_local(Work work) {
    Filter local = std::move(filter_);
    work(local);
    filter_ = std::move(local);
  }

  template <std::invocable<Filter&, const Key&, std::size_t> Each>
  [[gnu::noinline]] void walk(std::span<const Key> keys, Each each) {
    std::size_t at = 0;
    for (const Key& key : keys) each(filter_, key, at++);
  }

  template <std::invocable<Filter&, const Key&, std::size_t> Each>
  [[gnu::noinline]] void indexed(std::span<const Key> keys, Each each) {
    for (std::size_t at = 0; at < keys.size(); ++at) each(filter_, keys[at], at);
  }

  Filter filter_;
  Filter marked_;
};

template <class Key, form... Forms, class Filter>
contender_ptr<Key> adapt(Filter filter) {
  return std::make_unique<adapter<Key, Filter, Forms...>>(std::move(filter));
}

}  // namespace bloomery::bench
