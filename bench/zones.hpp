#pragma once

#include <cstddef>
#include <cstdint>

// CPU nanoseconds per zone, less the same frames with no zones.
struct ZoneCosts {
    // On the calling thread.
    double floor = 0; // Two reads of the processor's counter.
    double tracy = 0;
    double c_macros = 0;
    double cpp = 0;
    double run_time_names = 0;
    double consecutive = 0;
    double consecutive_floor = 0;
    double consecutive_tracy = 0;
    double switched_off = 0;
    double switched_off_in_loop = 0;
    double instructions = 0;
    // The same, and the library's threads, into a file.
    double all_fast = 0;
    double all_dense = 0;

    double fast_bytes = 0;
    double dense_bytes = 0;
    // Millions of events a second.
    double read_fast = 0;
    double read_dense = 0;
    double export_perfetto = 0;
    double export_jsonl = 0;
};

ZoneCosts measure_zones(size_t zones_per_frame, uint32_t seed);
