#pragma once

#include "support/catch.hpp"
#include "support/rows.hpp"

#include <optional>

// A sampler that the test ticks itself.
class Sampling {
public:
    Sampling(gpum_context context, const std::string& metrics, gpum_source_desc desc = {}, uint64_t period_ns = 0) {
        desc.selection = metrics.c_str();
        source = gpumetrics::Source(context, desc);
        sampler = gpumetrics::Sampler(source, {.metrics = metrics.c_str(), .period_ns = period_ns});
        reader = gpumetrics::Reader(sampler);
    }

    Row tick() {
        gpum_sampler_tick(sampler);
        Rows rows;
        rows.take_from(reader);
        return rows.only("sample");
    }

    gpumetrics::Source source;
    gpumetrics::Sampler sampler;
    gpumetrics::Reader reader;
};
