// Attached filters, which keep their file up to date. They work in one of two ways:
//
//   mapped  `concurrent_filter` and `concurrent_counting_filter`. The cells are a shared memory
//           mapping of the file, so several processes can change them at once.
//   logged  Every other filter that can change. It lives in one process's memory, and appends each
//           change to a write-ahead log at the end of the file.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <utility>

#include "bloomery/basic_filter.hpp"
#include "bloomery/detail/attachment.hpp"
#include "bloomery/detail/log/logged_filter.hpp"
#include "bloomery/file.hpp"
#include "bloomery/stored_filter.hpp"

namespace bloomery {
namespace detail {

/// Whether `Filter` is attached by mapping: it has a fixed size, atomic access and a built-in cell.
template <class Filter>
inline constexpr bool maps_its_cells = false;
template <class K, class L, class C, class H, class S>
inline constexpr bool maps_its_cells<basic_filter<K, L, C, H, S, word_access::atomic>> =
    C::bits == cell::bit::bits || C::bits == cell::counter::bits;

/// `Filter`, with a mapped file as its storage.
template <class Filter>
using over_mapped_words = basic_filter<typename Filter::key_type, typename Filter::layout_type,
                                       typename Filter::cell_type, typename Filter::hasher,
                                       mapped_words, word_access::atomic>;

}  // namespace detail

/// A `Filter` that keeps its file up to date. A change that has returned survives the death of the
/// process, and after `sync` it survives a power cut too. Copies share the attachment, which ends
/// with the last of them.
///
/// This primary template is the logged form. Its calls on keys come from `keyed_filter`, and its
/// other members from `forwarding_filter` and `logged_filter`.
template <class Filter>
class attached_filter : public detail::logged_filter<Filter> {
 public:
  using detail::logged_filter<Filter>::logged_filter;
};

/// The mapped form. No lookup or change takes a lock, so a process that dies blocks no other.
template <class Filter>
requires detail::maps_its_cells<Filter>
class attached_filter<Filter> : public detail::over_mapped_words<Filter> {
  using base = detail::over_mapped_words<Filter>;

 public:
  explicit attached_filter(std::shared_ptr<detail::attachment> file)
      : base(base::restore(file->description(),
                           [&](std::size_t) { return detail::mapped_words(file); })),
        file_(std::move(file)) {}

  /// Returns the filter over the mapped cells, to save to an archive or to pass to another filter's
  /// member.
  [[nodiscard]] const base& filter() const noexcept { return *this; }

  /// Puts all changes so far on the disk. Throws `std::system_error` if that fails, or if the file
  /// has been moved, deleted or replaced, so that no one who opens its path would see the changes.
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

/// `save` writes a logged filter as the filter that it wraps.
template <class Filter>
requires(!detail::maps_its_cells<Filter>) struct detail::file_form<attached_filter<Filter>>
    : file_form<Filter> {
};

/// Attaches to a file that `save` wrote, or that a crashed process had attached. If a `bloomery`
/// command is changing the file, this waits until the command ends.
///
/// Throws `std::system_error` if the disk is too full, or if the file is attached already, unless
/// both attachments are mapped. The mapped form also throws it on a network file system, and the
/// logged form if the file could never be replaced. With `verify::no`, the mapped form does not
/// read the cells to check them.
template <stored_filter Filter>
[[nodiscard]] auto attach(const std::filesystem::path& path,
                          [[maybe_unused]] verify check = verify::yes) {
  static_assert(detail::loggable<Filter>,
                "a view or a static filter cannot change: load or map it");
  if constexpr (detail::maps_its_cells<Filter>) {
    // A brief logged attachment replays a leftover log, and leaves a file without a log.
    const auto apply_log = [&] {
      detail::logged_core<typename Filter::plain_type>(path).file().sync();
    };
    return attached_filter<Filter>(detail::attachment::open(
        path, detail::over_mapped_words<Filter>().describe(), check, apply_log));
  } else if constexpr (detail::loggable<Filter>) {
    return attached_filter<Filter>(detail::logged_core<Filter>(path));
  }
}

/// Attaches as above, but first saves `Filter(capacity, error_rate, more...)` at `path` if there is
/// no such file. A file that exists keeps the settings that it was made with.
template <stored_filter Filter, class... More>
requires std::constructible_from<Filter, std::uint64_t, double, const More&...>
[[nodiscard]] auto attach(const std::filesystem::path& path, std::uint64_t capacity,
                          double error_rate, const More&... more) {
  capacity = checked_capacity(capacity, error_rate);
  detail::create_file_unless_exists(
      path, [&] { save(Filter(capacity, error_rate, more...), path, if_exists::refuse); });
  return attach<Filter>(path);
}

}  // namespace bloomery
