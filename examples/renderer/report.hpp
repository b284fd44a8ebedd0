#pragma once

#include <gpumetrics/gpumetrics.h>

// The selection that the report shows, the time first.
inline constexpr const char* reported_metrics = "gpu.duration, pipeline.input_vertices, pipeline.fragment_invocations, "
                                                "pipeline.compute_invocations, pipeline.samples_passed";

// Prints the tree of passes, as an overlay would draw it.
void print_report(const gpum_snapshot& snapshot);
