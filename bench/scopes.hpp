#pragma once

#include "contenders.hpp"

#include <gpumetrics/gpumetrics.hpp>

#include <algorithm>
#include <optional>

// Records the workload through one of the library's interfaces, and reads it back, whatever the graphics API.
class Scopes {
public:
    Scopes(const Workload& workload, Interface interface, const gpumetrics::Context& context)
        : workload_(workload), interface_(interface), stats_(context) {
        for (const std::string& name : workload.names) {
            interned_.push_back(gpumetrics::sized<gpum_scope_desc>({.interned_name = context.intern(name.c_str())}));
        }
    }

    static const char* selection_for(Interface interface) {
        if (interface == Interface::c_cpu_time) return "gpu.duration,cpu.duration";
        return interface == Interface::c_counting ? "gpu.duration,pipeline.*" : "gpu.duration";
    }

    void record(gpum_recorder recorder) const {
        std::array<gpum_scope, Workload::max_depth> open{};
        const auto end = [&](size_t depth) { gpum_scope_end(recorder, open[depth]); };
        if (interface_ == Interface::c_interned) {
            workload_.replay(
                [&](uint32_t site, size_t depth) { gpum_scope_begin_with(recorder, &interned_[site], &open[depth]); },
                end);
        } else if (interface_ == Interface::cpp_strings) {
            std::array<std::optional<gpumetrics::Scope>, Workload::max_depth> scopes;
            workload_.replay(
                [&](uint32_t site, size_t depth) { scopes[depth].emplace(recorder, workload_.names[site].c_str()); },
                [&](size_t depth) { scopes[depth].reset(); });
        } else {
            workload_.replay(
                [&](uint32_t site, size_t depth) {
                    open[depth] = gpum_scope_begin(recorder, workload_.names[site].c_str());
                },
                end);
        }
    }

    // Gives the number of scopes that were timed.
    size_t read(gpumetrics::Reader& reader) {
        size_t timed = 0;
        while (const gpumetrics::Batch batch = reader.poll()) {
            timed +=
                static_cast<size_t>(std::count(batch->statuses, batch->statuses + batch->row_count, GPUM_STATUS_VALID));
            timed -= batch->completed_frame_count;
            if (interface_ == Interface::c_statistics) stats_.add(batch);
        }
        return timed;
    }

private:
    const Workload& workload_;
    const Interface interface_;
    gpumetrics::Stats stats_;
    std::vector<gpum_scope_desc> interned_;
};
