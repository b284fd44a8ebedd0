#pragma once

#include "i915/control.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

// The column of that counter, in whichever group. Empty if there is none.
inline std::string column_for(const Row& row, const std::string& key) {
    for (const auto& [name, cell] : row.cells) {
        if (name.ends_with(":" + key) || name.ends_with("/" + key)) return name;
    }
    return {};
}

// A scope with that many draws and vertices has what the simulated GPU puts in its reports, through Mesa's equations.
// The last five are each in a metric set of their own.
inline void check_injected(const Row& row, double draws, double vertices) {
    const std::vector<std::pair<std::string, double>> expected{{"gpu_time_elapsed", 1e6 * draws},
                                                               {"gpu_core_clocks", 1e6 * draws},
                                                               {"avg_gpu_core_frequency", 1e9},
                                                               {"gpu_busy", 75},
                                                               {"eu_active", 50},
                                                               {"eu_stall", 40},
                                                               {"vs_threads_dispatched", vertices},
                                                               {"testcounter0", 6532 * draws},
                                                               {"sampler00_busy", 0.1012},
                                                               {"vf_bottleneck", 0.6736},
                                                               {"slice0_rasterizer_input_available", 0.7108},
                                                               {"posh_ring_busy", 0.1716}};
    for (const auto& [key, value] : expected) {
        CAPTURE(row.path, key);
        REQUIRE(!column_for(row, key).empty());
        CHECK(row.number(column_for(row, key)) == Approx(value).epsilon(1e-3));
    }
}

// While it exists, another process has the counter unit.
struct BusyUnit {
    BusyUnit() { simulated_i915_set_busy(true); }
    ~BusyUnit() { simulated_i915_set_busy(false); }
    BusyUnit(const BusyUnit&) = delete;
    BusyUnit& operator=(const BusyUnit&) = delete;
};
