#pragma once

#include "support/catch.hpp"
#include "support/rows.hpp"

#include <gpumetrics/source.h>

#include <deque>
#include <functional>

// A user's source, "engine", whose GPU runs each command as it is recorded. Metric i counts (i + 1) for each unit of
// work, or if it does not add up, is 100 more than that. The test fails if the library breaks the source's rules.
class Engine {
public:
    // Takes the flags, groups and metrics as they are now.
    gpum_result add_to(gpum_context context, const char* name = "engine");
    void add_metric(std::string key, uint32_t group = 0, gpum_aggregation aggregation = GPUM_AGGREGATION_SUM);
    void add_group(uint32_t limit, uint32_t exclusive_set = 0);
    [[nodiscard]] gpum_custom_source_desc describe(const char* name = "engine");

    void work(uint64_t units) { work_ += units; }

    uint32_t flags = 0;
    uint32_t slot_count = 0;
    bool has_timestamps = true;
    std::vector<gpum_custom_group> groups;
    std::vector<gpum_custom_metric> metrics;

    gpum_result read_result = GPUM_SUCCESS;
    std::function<void(uint32_t metric, uint64_t& value)> edit_value;
    uint64_t queries_begun = 0;
    int times_destroyed = 0;

private:
    void begin(const gpum_custom_query& query);
    gpum_result read(const gpum_custom_query& query, uint64_t* values);

    std::deque<std::string> strings_;
    std::map<uint32_t, uint64_t> slots_;
    std::vector<uint32_t> active_;
    uint64_t work_ = 0;
};

// A session with no graphics API, on an Engine.
class EngineSession {
public:
    Engine engine;
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
    gpumetrics::Session session;
    gpumetrics::Reader reader;
    uint64_t next_frame = 0;

    void start(const char* metrics, gpum_pass_mode mode = GPUM_PASSES_ROTATE);
    void submit(const std::function<void(gpum_recorder)>& record, const char* queue = nullptr);
    // Submits and ends the next frame, and takes what is ready.
    Rows frame(const std::function<void(gpum_recorder)>& record);
    Rows take();
    // A scope with that much work in it.
    void leaf(gpum_recorder recorder, const char* name, uint64_t units, gpum_boundary boundary = GPUM_BOUNDARY_REGION);
};
