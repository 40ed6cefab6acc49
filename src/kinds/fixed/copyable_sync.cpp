// Keeps a `std::recursive_mutex` in the bytes of an `optional_mutex<true>`.
#include "bloomery/detail/fixed/copyable_sync.hpp"

#include <mutex>
#include <new>

namespace bloomery::detail {
namespace {

std::recursive_mutex& mutex_in(std::byte* storage) noexcept {
  return *std::launder(reinterpret_cast<std::recursive_mutex*>(storage));
}

}  // namespace

optional_mutex<true>::optional_mutex() noexcept {
  static_assert(sizeof(std::recursive_mutex) <= sizeof storage_);
  static_assert(alignof(std::recursive_mutex) <= alignof(optional_mutex));
  new (storage_) std::recursive_mutex;
}

optional_mutex<true>::~optional_mutex() { mutex_in(storage_).~recursive_mutex(); }

void optional_mutex<true>::lock() { mutex_in(storage_).lock(); }

bool optional_mutex<true>::try_lock() noexcept { return mutex_in(storage_).try_lock(); }

void optional_mutex<true>::unlock() noexcept { mutex_in(storage_).unlock(); }

}  // namespace bloomery::detail
