// Draws the progress meter on the console's status line.
#include "progress.hpp"

#include <unistd.h>

#include <utility>

#include "bloomery/error.hpp"
#include "console.hpp"
#include "quantities.hpp"

namespace bloomery::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval{250};

}  // namespace

progress::progress(std::string activity, std::optional<std::uint64_t> total_bytes)
    : activity_(std::move(activity)),
      total_bytes_(total_bytes),
      next_redraw_(::isatty(STDERR_FILENO) != 0 ? clock::now() + redraw_interval
                                                : clock::time_point::max()) {}

progress::~progress() { show_status(""); }

void progress::advance(std::uint64_t bytes) {
  done_bytes_ += bytes;
  const clock::time_point now = clock::now();
  if (now < next_redraw_) return;
  next_redraw_ = now + redraw_interval;
  std::string line = detail::text(activity_, ": ", format_bytes(done_bytes_));
  if (const std::uint64_t total = total_bytes_.value_or(0); total != 0 && done_bytes_ <= total) {
    line += detail::text(" of ", format_bytes(total), " (", done_bytes_ * 100 / total, "%)");
  }
  show_status(line);
}

}  // namespace bloomery::cli
