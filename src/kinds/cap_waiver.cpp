#include "bloomery/detail/cap_waiver.hpp"

namespace bloomery::detail {
namespace {

thread_local bool caps_waived = false;

}  // namespace

cap_waiver::cap_waiver() noexcept { caps_waived = true; }
cap_waiver::~cap_waiver() { caps_waived = false; }
bool cap_waiver::holds() noexcept { return caps_waived; }

}  // namespace bloomery::detail
