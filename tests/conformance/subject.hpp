#pragma once

#include "conformance/rigs.hpp"

#if __has_include(<catch2/generators/catch_generators_range.hpp>)
#include <catch2/generators/catch_generators_range.hpp>
#endif

// Each test runs once for each source.
struct Subject {
    [[nodiscard]] gpumetrics::Source open(gpum_source_desc desc = {.flags = GPUM_SOURCE_EXTRA_GROUPS}) const {
        desc.name = name.c_str();
        return gpumetrics::Source(context, desc);
    }

    // All of a short list's indices, and evenly spaced ones of a long one.
    static std::vector<uint32_t> spread_over(uint32_t count) {
        const char* const given = std::getenv("GPUM_CONFORMANCE_MOST");
        const uint32_t most = std::min(count, given != nullptr ? static_cast<uint32_t>(std::stoul(given)) : 1000);
        std::vector<uint32_t> indices(most);
        for (uint32_t i = 0; i < most; ++i) indices[i] = static_cast<uint32_t>(uint64_t{i} * count / most);
        return indices;
    }

    static std::string next_name() {
        static const std::vector<std::string> names = sources_under_test();
        return names.at(GENERATE(range(size_t{0}, names.size())));
    }

    std::string name = next_name();
    gpumetrics::Context context = make_context();
};
