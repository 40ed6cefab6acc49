// Answers a thread's system calls in the kernel's place.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <exception>
#include <functional>
#include <optional>
#include <thread>

#include <boost/test/unit_test.hpp>

namespace bloomery::test {

/// What the call returns, which is minus its error number if it fails. None lets the kernel run it.
using call_result = std::optional<long>;

/// Runs `work` on a thread that stops before each of its system calls, while this one is asked to
/// `answer` it. Both have the same memory and descriptors. What `work` throws is thrown on.
inline void with_mocked_calls(const std::function<void()>& work,
                              const std::function<call_result(const seccomp_data&)>& answer) {
  constexpr int not_yet = -2;
  std::atomic<int> listener = not_yet;
  std::exception_ptr thrown;
  std::thread worker([&] {
    sock_filter ask{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_USER_NOTIF};
    const sock_fprog program{1, &ask};
    ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = static_cast<int>(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                          SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
    try {
      if (listener >= 0) work();
    } catch (...) {
      thrown = std::current_exception();
    }
  });
  while (listener == not_yet) std::this_thread::yield();
  for (pollfd waiting{listener, POLLIN, 0};
       listener >= 0 && ::poll(&waiting, 1, -1) == 1 && (waiting.revents & POLLIN) != 0;) {
    seccomp_notif call{};
    if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    seccomp_notif_resp reply{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    if (const call_result result = answer(call.data)) {
      reply = {call.id, *result, *result < 0 ? static_cast<int>(*result) : 0, 0};
    }
    ::ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
  }
  worker.join();
  BOOST_REQUIRE_MESSAGE(::close(listener) == 0, "seccomp's notifications need Linux 5.8");
  if (thrown) std::rethrow_exception(thrown);
}

/// What an argument of the call points to.
template <class Pointee>
Pointee& pointee(const seccomp_data& call, unsigned argument) {
  return *std::bit_cast<Pointee*>(call.args[argument]);
}

}  // namespace bloomery::test
