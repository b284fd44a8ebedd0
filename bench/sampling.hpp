#pragma once

#include <cstddef>

struct SamplingCost {
    double percent_of_core = 0;
    double floor_percent = 0; // Of a thread that only wakes as often.
    double samples_per_second = 0;
};

// Every simulated device metric at 1 kHz.
SamplingCost sample_at_1_khz();

struct DrmCost {
    double mean_ms = 0;
    double full_scan_ms = 0;
};

// At a period of 100 ms, among that many processes, five of which use the GPU.
DrmCost sample_drm_among(size_t processes);
