#include "doubles/engine.hpp"

#include <chrono>

namespace {

Engine& engine_of(void* user_data) { return *static_cast<Engine*>(user_data); }

// A clock of 100 MHz.
uint64_t ticks_now() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() / 10;
}

} // namespace

void Engine::add_metric(std::string key, uint32_t group, gpum_aggregation aggregation) {
    metrics.push_back(
        {.key = strings_.emplace_back(std::move(key)).c_str(), .group = group, .aggregation = aggregation});
}

void Engine::add_group(uint32_t limit, uint32_t exclusive_set) {
    groups.push_back(
        {strings_.emplace_back("g" + std::to_string(groups.size())).c_str(), nullptr, limit, exclusive_set});
}

void Engine::begin(const gpum_custom_query& query) {
    if (!active_.empty() && (flags & GPUM_CUSTOM_NESTS) == 0) FAIL_CHECK("a query began inside another");
    if (slot_count != 0 && query.slot >= slot_count) FAIL_CHECK("slot " << query.slot << " is out of range");
    std::map<uint32_t, uint32_t> members;
    std::map<uint32_t, uint32_t> group_of_set;
    for (uint32_t i = 0; i < query.metric_count && !groups.empty(); ++i) {
        const uint32_t index = metrics.at(query.metrics[i]).group;
        const gpum_custom_group& group = groups[index];
        if (++members[index] > group.max_metrics_per_pass && group.max_metrics_per_pass != 0)
            FAIL_CHECK("a group is overfull");
        if (group_of_set.try_emplace(group.exclusive_set, index).first->second != index && group.exclusive_set != 0) {
            FAIL_CHECK("two groups of one set are active");
        }
    }
    active_.push_back(query.slot);
    slots_[query.slot] = work_;
    ++queries_begun;
}

gpum_result Engine::read(const gpum_custom_query& query, uint64_t* values) {
    for (uint32_t i = 0; i < query.metric_count && read_result == GPUM_SUCCESS; ++i) {
        const uint32_t metric = query.metrics[i];
        values[i] =
            ((metric + 1) * slots_.at(query.slot)) + (metrics[metric].aggregation == GPUM_AGGREGATION_SUM ? 0 : 100);
        if (edit_value) edit_value(metric, values[i]);
    }
    return read_result;
}

gpum_custom_source_desc Engine::describe(const char* name) {
    auto desc = gpumetrics::sized<gpum_custom_source_desc>(
        {.flags = flags, .name = name, .user_data = this, .slot_count = slot_count});
    desc.destroy = [](void* self) { ++engine_of(self).times_destroyed; };
    desc.group_count = static_cast<uint32_t>(groups.size());
    desc.group_stride = sizeof(gpum_custom_group);
    desc.groups = groups.data();
    desc.metric_count = static_cast<uint32_t>(metrics.size());
    desc.metric_stride = sizeof(gpum_custom_metric);
    desc.metrics = metrics.data();
    desc.begin_query = [](void* self, void*, const gpum_custom_query* query) { engine_of(self).begin(*query); };
    desc.end_query = [](void* self, void*, const gpum_custom_query* query) {
        Engine& engine = engine_of(self);
        if (engine.active_.empty() || engine.active_.back() != query->slot) FAIL_CHECK("queries ended out of order");
        std::erase(engine.active_, query->slot);
        engine.slots_[query->slot] = engine.work_ - engine.slots_[query->slot];
    };
    desc.read_query = [](void* self, const gpum_custom_query* query, uint64_t* values) {
        return engine_of(self).read(*query, values);
    };
    desc.read_now = [](void* self, uint32_t metric, uint64_t* value) {
        *value = (metric + 1) * engine_of(self).work_;
        return engine_of(self).read_result;
    };
    if (!has_timestamps) return desc;

    desc.timestamp_period_ns = 10;
    desc.write_timestamp = [](void* self, void*, uint32_t slot) { engine_of(self).slots_[slot] = ticks_now(); };
    desc.read_timestamps = [](void* self, uint32_t first, uint32_t count, uint64_t* ticks) {
        for (uint32_t i = 0; i < count; ++i) ticks[i] = engine_of(self).slots_.at(first + i);
        return engine_of(self).read_result;
    };
    desc.read_clock = [](void*, uint64_t* ticks) -> gpum_result {
        *ticks = ticks_now();
        return GPUM_SUCCESS;
    };
    return desc;
}

gpum_result Engine::add_to(gpum_context context, const char* name) {
    const gpum_custom_source_desc desc = describe(name);
    return gpum_context_add_source(context, &desc);
}

void EngineSession::start(const char* metrics, gpum_pass_mode mode) {
    gpumetrics::check(engine.add_to(context));
    session = gpumetrics::Session(context, {.pass_mode = mode, .metrics = metrics});
    reader = gpumetrics::Reader(session);
}

void EngineSession::submit(const std::function<void(gpum_recorder)>& record, const char* queue) {
    gpum_recorder recorder{};
    gpumetrics::check(gpum_recorder_begin(session, nullptr, &recorder));
    record(recorder);
    gpumetrics::check(gpum_recorder_end(recorder));
    const auto desc =
        gpumetrics::sized<gpum_submit_desc>({.recorder_count = 1, .recorders = &recorder, .queue = queue});
    gpumetrics::check(gpum_session_submit(session, &desc));
}

Rows EngineSession::frame(const std::function<void(gpum_recorder)>& record) {
    submit(record);
    session.end_frame(next_frame++);
    return take();
}

Rows EngineSession::take() {
    Rows rows;
    rows.take_from(reader);
    return rows;
}

void EngineSession::leaf(gpum_recorder recorder, const char* name, uint64_t units, gpum_boundary boundary) {
    const gpumetrics::Scope scope(recorder, {.boundary = boundary, .name = name});
    engine.work(units);
}
