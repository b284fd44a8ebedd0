// CUPTI's activity calls that need a GPU. The records are NVIDIA's own structs, and the real library steps through
// them.
#include "doubles/nvidia.hpp"

#include <cupti_activity.h>
#include <cupti_callbacks.h>

#include <cstring>
#include <set>
#include <utility>

namespace {

struct Tracer {
    void add(const void* record, size_t size) {
        if (!enabled.contains(*static_cast<const CUpti_ActivityKind*>(record))) return;
        if (used + size > capacity) flush();
        size_t max_records = 0;
        if (buffer == nullptr) request(&buffer, &capacity, &max_records);
        if (reinterpret_cast<uintptr_t>(buffer) % 8 != 0)
            nvidia_machine().violations.emplace_back("A buffer is not aligned");
        if (buffer == nullptr) {
            ++nvidia_machine().dropped_records;
            return;
        }
        std::memcpy(buffer + std::exchange(used, used + size), record, size);
    }

    void flush() {
        if (buffer != nullptr) complete(nullptr, 0, std::exchange(buffer, nullptr), capacity, std::exchange(used, 0));
    }

    CUpti_TimestampCallbackFunc clock = nullptr;
    CUpti_BuffersCallbackRequestFunc request = nullptr;
    CUpti_BuffersCallbackCompleteFunc complete = nullptr;
    std::set<CUpti_ActivityKind> enabled;
    uint8_t* buffer = nullptr;
    size_t capacity = 0;
    size_t used = 0;
    uint32_t launches = 0;
};

Tracer& tracer() {
    static Tracer state;
    return state;
}

template <class Body> CUptiResult answer(const char* symbol, bool in_order, Body body) {
    NvidiaMachine& machine = nvidia_machine();
    const std::scoped_lock lock(machine.mutex);
    if (!in_order) machine.violations.emplace_back(symbol);
    if (const int error = machine.enter(symbol); error != 0) return static_cast<CUptiResult>(error);
    body();
    return CUPTI_SUCCESS;
}

// It takes a nanosecond for each block.
void trace_launch(unsigned blocks) {
    CUpti_ActivityKernel11 kernel{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
    kernel.start = tracer().clock();
    kernel.end = kernel.start + blocks;
    kernel.streamId = 7;
    kernel.correlationId = ++tracer().launches;
    kernel.name = "_Z5countIfEvPT_";
    tracer().add(&kernel, sizeof kernel);
}

} // namespace

#define ANSWER(in_order, ...) return answer(__func__, in_order, [&] { __VA_ARGS__; })

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): they are CUPTI's
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/, void* /*user_data*/) {
    if (nvidia_machine().has_subscriber) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    ANSWER(true, nvidia_machine().has_subscriber = true;
           *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&tracer()));
}
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
    ANSWER(subscriber == reinterpret_cast<CUpti_SubscriberHandle>(&tracer()) && tracer().enabled.empty() &&
               tracer().buffer == nullptr,
           nvidia_machine().has_subscriber = false;
           nvidia_machine().trace_launch = nullptr);
}
CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
    ANSWER(tracer().enabled.empty(), tracer().clock = clock);
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    ANSWER(true, tracer().request = request; tracer().complete = complete);
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    ANSWER(
        tracer().request != nullptr && tracer().clock != nullptr, tracer().enabled.insert(kind);
        nvidia_machine().trace = [](const void* record, size_t size) { tracer().add(record, size); };
        nvidia_machine().trace_launch = trace_launch);
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { ANSWER(true, tracer().enabled.erase(kind)); }
CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) { ANSWER(tracer().complete != nullptr, tracer().flush()); }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
    ANSWER(true, *dropped = std::exchange(nvidia_machine().dropped_records, 0));
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
