// Filters that keep their file up to date. The concurrent ones of a fixed size have their cells in
// it, and processes share them. Every other one logs its changes to it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

#include "bloomery/basic_filter.hpp"
#include "bloomery/detail/log/logged_filter.hpp"
#include "bloomery/file.hpp"

namespace bloomery {
namespace detail {

/// One process's hold on a file. The last to let go seals it.
class attachment {
 public:
  /// Throws `format_error` unless the file holds a filter of this type, with cells. If it has a
  /// log, `apply_log` has to make it a sealed one.
  [[nodiscard]] static std::shared_ptr<attachment> open(const std::filesystem::path& path,
                                                        const descriptor& type, verify check,
                                                        const std::function<void()>& apply_log);
  virtual ~attachment() = default;

  [[nodiscard]] virtual const descriptor& description() const noexcept = 0;
  [[nodiscard]] virtual std::span<word> words() const noexcept = 0;
  virtual void sync() = 0;
};

/// Words that copies share: those of an attachment or, for a copy of its filter, on the heap.
struct mapped_words : storage::view {
  mapped_words() = default;
  explicit mapped_words(std::uint64_t bit_count);
  explicit mapped_words(const std::shared_ptr<attachment>& file) noexcept
      : view(file->words(), file) {}

  using view::words;
  [[nodiscard]] std::span<word> words() noexcept {
    return {const_cast<word*>(view::words().data()), view::words().size()};
  }
};

template <class Filter>
inline constexpr bool maps_its_cells = false;
template <class K, class L, class C, class H, class S>
inline constexpr bool maps_its_cells<basic_filter<K, L, C, H, S, word_access::atomic>> =
    C::bits == cell::bit::bits || C::bits == cell::counter::bits;

template <class Filter>
using over_mapped_words = basic_filter<typename Filter::key_type, typename Filter::layout_type,
                                       typename Filter::cell_type, typename Filter::hasher,
                                       mapped_words, word_access::atomic>;

}  // namespace detail

/// A `Filter` whose file has every change that has returned. Copies share the attachment, which
/// ends with the last of them.
template <class Filter>
class attached_filter : public detail::logged_filter<Filter> {
 public:
  using detail::logged_filter<Filter>::logged_filter;
};

/// No call takes a lock, so a process that dies holds up no other.
template <class Filter>
requires detail::maps_its_cells<Filter>
class attached_filter<Filter> : public detail::over_mapped_words<Filter> {
  using base = detail::over_mapped_words<Filter>;

 public:
  explicit attached_filter(std::shared_ptr<detail::attachment> file)
      : base(base::restore(file->description(),
                           [&](std::size_t) { return detail::mapped_words(file); })),
        file_(std::move(file)) {}

  /// Puts all changes so far on the disk. Throws `std::system_error` if that fails, or if the file
  /// has been deleted or replaced, so that no one who opens its name would see them.
  void sync() {
    if (!file_) detail::fail<std::invalid_argument>("a moved-from filter has no file to sync");
    file_->sync();
  }

  void swap(attached_filter& other) noexcept { std::swap(*this, other); }

  void fold(double) = delete;  // A file cannot shrink while it is attached: load it, and fold that.

 private:
  std::shared_ptr<detail::attachment> file_;
};

template <class Filter>
inline constexpr bool enable_stored_filter<attached_filter<Filter>> =
    detail::maps_its_cells<Filter>;

/// It is saved as the filter that it holds.
template <class Filter>
requires(!detail::maps_its_cells<Filter>) struct detail::file_form<attached_filter<Filter>>
    : file_form<Filter> {
};

/// Opens a file that `save` wrote, or that was attached at a crash. It waits for a command that is
/// changing the file. Throws `std::system_error` if that has no room on the disk, is attached in a
/// way that cannot be shared, or lies where it could not be kept up to date. `verify::no` spares a
/// mapped filter the check of its cells.
template <stored_filter Filter>
[[nodiscard]] auto attach(const std::filesystem::path& path,
                          [[maybe_unused]] verify check = verify::yes) {
  static_assert(detail::loggable<Filter>,
                "a view or a static filter cannot change: load or map it");
  if constexpr (detail::maps_its_cells<Filter>) {
    return attached_filter<Filter>(detail::attachment::open(
        path, detail::over_mapped_words<Filter>().describe(), check,
        [&] { detail::logged_core<typename Filter::plain_type>(path).file().sync(); }));
  } else if constexpr (detail::loggable<Filter>) {
    return attached_filter<Filter>(detail::logged_core<Filter>(path));
  }
}

/// The same, after saving `Filter(capacity, error_rate, more...)` there if there is no such file.
/// One that is there keeps what it was made with.
template <stored_filter Filter, class... More>
requires std::constructible_from<Filter, std::uint64_t, double, const More&...>
[[nodiscard]] auto attach(const std::filesystem::path& path, std::uint64_t capacity,
                          double error_rate, const More&... more) {
  check_target(capacity, error_rate);
  detail::create_if_missing(
      path, [&] { save(Filter(capacity, error_rate, more...), path, if_exists::refuse); });
  return attach<Filter>(path);
}

}  // namespace bloomery
