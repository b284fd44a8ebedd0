#pragma once

#include "i915/registers.hpp"

#include <span>

namespace i915 {

// Runs the instructions of an MI_MATH command on the general-purpose registers.
void run_alu(std::span<const uint32_t> instructions, Registers& registers);

} // namespace i915
