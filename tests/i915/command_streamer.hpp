#pragma once

#include "i915/buffers.hpp"
#include "i915/registers.hpp"

namespace i915 {

// What lasts from one of a context's batches to the next.
struct EngineState {
    Registers registers;
    uint32_t topology = 0;
    bool are_statistics_on = false;
};

// Interprets a batch to its end. Aborts on a command that it does not know the effect of.
void run_batch(uint64_t address, const AddressSpace& memory, EngineState& state);

} // namespace i915
