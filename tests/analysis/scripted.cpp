#include "analysis/scripted.hpp"

#include "doubles/host_clock.hpp"

#include <gpumetrics/source.h>

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

namespace {

constexpr gpum_custom_metric count_metric(const char* key, gpum_direction direction) {
    return {
        .key = key, .unit = key, .kind = GPUM_KIND_COUNT, .aggregation = GPUM_AGGREGATION_SUM, .direction = direction};
}

constexpr std::array counts{count_metric("draws", GPUM_DIRECTION_LOWER_IS_BETTER),
                            count_metric("hits", GPUM_DIRECTION_HIGHER_IS_BETTER),
                            count_metric("lights", GPUM_DIRECTION_NONE)};

ScriptedGpu& gpu_of(void* user_data) { return *static_cast<ScriptedGpu*>(user_data); }

} // namespace

ScriptedGpu::ScriptedGpu(const char* metrics) {
    const gpum_custom_source_desc source{
        .struct_size = sizeof source,
        .flags = GPUM_CUSTOM_NESTS,
        .name = "engine",
        .user_data = this,
        .slot_count = static_cast<uint32_t>(slots_.size()),
        .write_timestamp = [](void* gpu, void*, uint32_t slot) { gpu_of(gpu).slots_[slot] = gpu_of(gpu).ticks_; },
        .read_timestamps = [](void* gpu, uint32_t first, uint32_t count, uint64_t* ticks) -> gpum_result {
            std::copy_n(&gpu_of(gpu).slots_[first], count, ticks);
            return GPUM_SUCCESS;
        },
        .metric_count = counts.size(),
        .metric_stride = sizeof counts[0],
        .metrics = counts.data(),
        .begin_query =
            [](void* gpu, void*, const gpum_custom_query* query) {
                gpu_of(gpu).query_slots_[query->slot] = gpu_of(gpu).count_;
            },
        .end_query =
            [](void* gpu, void*, const gpum_custom_query* query) {
                uint64_t& slot = gpu_of(gpu).query_slots_[query->slot];
                slot = std::exchange(gpu_of(gpu).is_uncounted_, false) ? GPUM_NO_VALUE : gpu_of(gpu).count_ - slot;
            },
        .read_query = [](void* gpu, const gpum_custom_query* query, uint64_t* values) -> gpum_result {
            std::fill_n(values, query->metric_count, gpu_of(gpu).query_slots_[query->slot]);
            return GPUM_SUCCESS;
        }};
    gpumetrics::check(gpum_context_add_source(context, &source));
    session = gpumetrics::Session(context, {.metrics = metrics});
}

void ScriptedGpu::record(gpum_recorder recorder, const Pass& pass) {
    const gpumetrics::Scope scope(recorder, pass.name.c_str());
    for (const Pass& child : pass.children) record(recorder, child);
    const int64_t ns = std::llround(pass.ms * 1e6);
    skip_time(std::chrono::nanoseconds(ns));
    ticks_ += ns;
    is_uncounted_ = pass.count == GPUM_NO_VALUE;
    count_ += is_uncounted_ ? 0 : pass.count;
}

void ScriptedGpu::play(uint32_t frames, const Script& script) {
    for (const uint32_t end = frame_ + frames; frame_ < end; ++frame_) {
        for (const Pass& pass : script(frame_)) {
            gpum_recorder recorder{};
            gpumetrics::check(gpum_recorder_begin(session, nullptr, &recorder));
            record(recorder, pass);
            gpumetrics::check(gpum_recorder_end(recorder));
            const gpum_submit_desc submit{sizeof submit, 1, &recorder, frame_, pass.queue};
            gpumetrics::check(gpum_session_submit(session, &submit));
        }
        session.end_frame(frame_);
    }
}

Captures::Captures()
    : folder_(std::filesystem::temp_directory_path() / ("gpumetrics-analysis-" + std::to_string(getpid()))) {
    std::filesystem::create_directory(folder_);
}

Captures::~Captures() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

std::string Captures::path(const std::string& name) {
    return folder_ + "/" + (name.empty() ? std::to_string(++count_) + ".gpum" : name);
}

std::string Captures::make(uint32_t frames, const Script& script, const char* metrics) {
    const std::string file = path();
    ScriptedGpu gpu(metrics);
    gpumetrics::Reader reader(gpu.session);
    gpumetrics::Capture capture(gpu.context, file.c_str());
    for (uint32_t frame = 0; frame < frames; ++frame) {
        gpu.play(1, script);
        while (const gpumetrics::Batch batch = reader.poll()) capture.add(batch);
    }
    capture.close();
    return file;
}

std::string Captures::write(const std::string& bytes) {
    const std::string file = path();
    std::ofstream(file, std::ios::binary) << bytes;
    return file;
}

std::string contents_of(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}
