#pragma once

#include <cstdint>

// What the environment asks for; see control.hpp.
namespace i915 {

uint16_t pci_device_id();
bool is_paranoid();

} // namespace i915
