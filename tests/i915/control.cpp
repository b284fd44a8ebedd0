#include "i915/control.hpp"

#include "i915/oa_unit.hpp"
#include "i915/perf_stream.hpp"

void simulated_i915_set_busy(bool is_busy) { i915::perf_stream().set_busy(is_busy); }

void simulated_i915_wrap_timestamp_in_next_draw() { i915::oa_unit().wrap_timestamp_in_next_draw(); }

bool simulated_i915_is_stream_open() { return i915::perf_stream().is_open(); }
