#include "process.hpp"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <concepts>
#include <csignal>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/files.hpp"

namespace bloomery::test {
namespace {

template <std::signed_integral Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

[[noreturn]] void become(const words& command, const std::array<int, 3>& streams,
                         const std::filesystem::path& directory) {
  int target = STDIN_FILENO;
  for (const int stream : streams) {
    stream < 0 ? ::close(target) : ::dup2(stream, target);
    ++target;
  }
  // The runner of the tests may have been started with these ignored.
  for (const int number : {SIGINT, SIGHUP}) std::signal(number, SIG_DFL);
  std::vector<const char*> arguments;
  for (const std::string& each : command) arguments.push_back(each.c_str());
  arguments.push_back(nullptr);
  if (::chdir(directory.c_str()) == 0) {
    ::execvp(arguments.front(), const_cast<char* const*>(arguments.data()));
  }
  ::_exit(127);
}

}  // namespace

handle::handle(int number) : number_(checked(number)) {}

handle::handle(const std::filesystem::path& path, int flags)
    : handle(::open(path.c_str(), flags | O_CLOEXEC, 0600)) {}

void handle::close() noexcept {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

void handle::write(std::string_view text) const {
  while (!text.empty()) {
    text.remove_prefix(
        static_cast<std::size_t>(checked(::write(number_, text.data(), text.size()))));
  }
}

std::string handle::read(int milliseconds) const {
  pollfd ready{number_, POLLIN, 0};
  if (checked(::poll(&ready, 1, milliseconds)) == 0) return "";
  std::array<char, 4096> bytes{};
  const ssize_t count = checked(::read(number_, bytes.data(), bytes.size()));
  return {bytes.data(), static_cast<std::size_t>(count)};
}

channel channel::pipe() {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC));
  return {handle(ends[0]), handle(ends[1])};
}

channel channel::socket() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  return {handle(ends[0]), handle(ends[1])};
}

std::size_t channel::unread() const {
  int count = 0;
  checked(::ioctl(outlet.number(), FIONREAD, &count));
  return static_cast<std::size_t>(count);
}

channel channel::terminal() {
  const int screen = checked(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  checked(::unlockpt(screen));
  return {handle(screen), handle(::ptsname(screen), O_RDWR | O_NOCTTY)};
}

process::process(const words& command, const handle& in, const handle& out, const handle& error,
                 const std::filesystem::path& directory)
    : id_(checked(::fork())) {
  if (id_ == 0) become(command, {in.number(), out.number(), error.number()}, directory);
}

process::~process() {
  if (id_ == 0) return;
  signal(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void process::signal(int number) const {
  if (id_ != 0) ::kill(id_, number);
}

bool process::running() const {
  siginfo_t ended{};
  checked(::waitid(P_PID, static_cast<id_t>(id_), &ended, WEXITED | WNOHANG | WNOWAIT));
  return ended.si_pid == 0;
}

int process::wait() {
  int status = 0;
  rusage usage{};
  checked(::wait4(std::exchange(id_, 0), &status, 0, &usage));
  peak_kibibytes_ = static_cast<std::uint64_t>(usage.ru_maxrss);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::uint64_t process::peak_memory_bytes() const {
  if (id_ == 0) return peak_kibibytes_ * 1024;
  constexpr std::string_view field = "VmHWM:";
  const std::string status = contents_of("/proc/" + std::to_string(id_) + "/status");
  return std::stoull(status.substr(status.find(field) + field.size())) * 1024;
}

}  // namespace bloomery::test
