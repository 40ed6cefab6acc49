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

namespace bloomery::bench {

enum class form { batch, single };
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
  virtual void lookup(std::span<const Key> keys, bool* answers, form how) const = 0;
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
    if constexpr (has(form::batch)) {
      if (in_batch(how)) return filter_.insert_many(keys);
    }
    if constexpr (has(form::single)) {
      for (const Key& key : keys) filter_.insert(key);
    }
  }

  void erase(std::span<const Key> keys, form how) override {
    if constexpr (requires { filter_.erase(keys[0]); }) {
      if constexpr (has(form::batch)) {
        if (in_batch(how)) return filter_.erase_many(keys);
      }
      if constexpr (has(form::single)) {
        for (const Key& key : keys) filter_.erase(key);
      }
    }
  }

  void lookup(std::span<const Key> keys, bool* answers, form how) const override {
    if constexpr (has(form::batch)) {
      if (in_batch(how)) return filter_.may_contain_many(keys, std::span(answers, keys.size()));
    }
    if constexpr (has(form::single)) {
      for (const Key& key : keys) *answers++ = filter_.may_contain(key);
    }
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
  static constexpr bool in_batch(form how) { return how == form::batch || !has(form::single); }

  Filter filter_;
  Filter marked_;
};

template <class Key, form... Forms, class Filter>
contender_ptr<Key> adapt(Filter filter) {
  return std::make_unique<adapter<Key, Filter, Forms...>>(std::move(filter));
}

}  // namespace bloomery::bench
