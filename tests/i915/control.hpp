#pragma once

// A simulated i915 device, on which Mesa's anv and iris run unmodified and return known counter values. Preload the
// library or link it. Each process gets a GPU of its own.
//
// Nothing is rendered. Batches run inside the call that submits them, and only the application's draws do work: not
// clears, copies or dispatches. oa_unit.cpp has what a draw adds to each counter.
//
// Two environment variables are read, once:
//   SIMULATED_I915_DEVICE    A PCI id in place of Tiger Lake GT2's 0x9a49. Good for enumeration only.
//   SIMULATED_I915_PARANOID  If 1, perf_stream_paranoid is 1 and the process is not root.

// A metric set whose first boolean register is this one has its value as its key: a draw adds 4 * (key + 1) to B0.
constexpr unsigned simulated_i915_key_register = 0xFEED;

extern "C" {

// While set, another process seems to hold the counter unit. A stream that is already open stays open.
void simulated_i915_set_busy(bool is_busy);

// Makes the next draw that runs cross the wrap of the 32-bit timestamp in counter reports. Call it between queries,
// with earlier draws finished.
void simulated_i915_wrap_timestamp_in_next_draw();

// Whether this process has a perf stream open.
bool simulated_i915_is_stream_open();
}
