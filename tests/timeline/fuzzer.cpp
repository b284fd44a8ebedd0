// A libFuzzer target for the capture reader, and for all that takes its batches.
#include <gpumetrics/gpumetrics.hpp>

#include <cstdlib>
#include <cstring>

namespace {

// A small file can rightly stand for a vast export.
int32_t take_some(void* left, const void* /*bytes*/, uint64_t size) {
    return (*static_cast<int64_t*>(left) -= static_cast<int64_t>(size)) < 0 ? 1 : 0;
}

void read_all(gpum_context context, gpumetrics::File& file) {
    gpumetrics::Stats stats(context);
    while (const gpumetrics::Batch batch = file.poll()) {
        volatile size_t length = std::strlen(batch->stream->device_name);
        for (uint32_t row = 0; row < batch->row_count; ++row) length = std::strlen(batch->names[row]);
        for (uint32_t i = 0; i < batch->event_count; ++i) length = std::strlen(batch.track(batch.event(i).track).name);
        static_cast<void>(length);
        if (batch->stream->index == 0) stats.add(batch);
    }
    stats.snapshot();
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static const gpumetrics::Context context;
    int64_t left = 1 << 22;
    const auto attempt = [&](auto work) {
        try {
            gpumetrics::File file(context, {.data = size != 0 ? static_cast<const void*>(data) : "", .size = size});
            work(file);
        } catch (const gpumetrics::Error& error) {
            if (error.code() != GPUM_ERROR_BAD_FILE && error.code() != GPUM_ERROR_UNSUPPORTED && left >= 0)
                std::abort();
        }
    };
    attempt([&](gpumetrics::File& file) { read_all(context, file); });
    for (gpum_export_format format = 0; format <= GPUM_EXPORT_CSV; ++format)
        attempt(
            [&](gpumetrics::File& file) { file.export_as({.format = format, .output = {nullptr, take_some, &left}}); });
    return 0;
}
