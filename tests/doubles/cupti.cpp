// The half of CUPTI that needs a GPU, as its headers describe it, in front of the real library. Counter data is in a
// format of its own, so it evaluates that too: a count is a range's blocks or a sample's nanoseconds.
#include "doubles/nvidia.hpp"

#include <cuda.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <utility>

namespace {

struct Entry {
    std::array<char, 16> name{};
    double count = 0;
    double percent = 0;
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
};

struct Data {
    size_t capacity = 0;
    size_t count = 0;

    static size_t size_for(size_t entries) { return sizeof(Data) + (entries * sizeof(Entry)); }
    static Data& at(const uint8_t* bytes) { return *reinterpret_cast<Data*>(const_cast<uint8_t*>(bytes)); }
    Entry& operator[](size_t index) { return reinterpret_cast<Entry*>(this + 1)[index]; }
};

NvidiaMachine& machine = nvidia_machine();
bool is_initialized = false;

size_t passes_of(const uint8_t* config, size_t size) {
    CUpti_Profiler_Host_GetNumOfPasses_Params call{CUpti_Profiler_Host_GetNumOfPasses_Params_STRUCT_SIZE, nullptr, size,
                                                   const_cast<uint8_t*>(config)};
    return cuptiProfilerHostGetNumOfPasses(&call) == CUPTI_SUCCESS ? call.numOfPasses : 0;
}

// `body` runs only if the call is `in_order`.
template <class Call, class Body> CUptiResult answer(const char* symbol, Call* call, bool in_order, Body body) {
    if (!in_order || !is_initialized || call->pPriv != nullptr || call->structSize > sizeof(Call) ||
        call->structSize + 8 < sizeof(Call)) {
        machine.violations.emplace_back(symbol);
        return CUPTI_ERROR_INVALID_OPERATION;
    }
    if (const int error = machine.enter(symbol, 0); error != 0) return static_cast<CUptiResult>(error);
    body();
    return CUPTI_SUCCESS;
}

} // namespace

struct CUpti_RangeProfiler_Object {
    uint8_t* data = nullptr;
    size_t passes = 0;
    size_t passes_run = 0;
    size_t max_ranges = 0;
    bool is_started = false;
    std::optional<uint64_t> blocks_at_push;
    std::vector<Entry> ranges;
};

struct CUpti_PmSampling_Object {
    uint64_t interval_ns = 0;
    bool is_started = false;
    bool is_first = false;
    uint64_t sampled_until_ns = 0;
};

namespace {

CUpti_RangeProfiler_Object range;
CUpti_PmSampling_Object pm;

} // namespace

#define ANSWER(in_order, ...)                   \
    const std::scoped_lock lock(machine.mutex); \
    return answer(__func__, call, in_order, [&] { __VA_ARGS__; })
#define RANGE(in_order, ...) \
    ANSWER(machine.has_range_profiler && call->pRangeProfilerObject == &range && (in_order), __VA_ARGS__)
#define PM(in_order, ...) ANSWER(machine.has_pm_sampler && call->pPmSamplingObject == &pm && (in_order), __VA_ARGS__)

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): they are CUPTI's
CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*call*/) {
    const std::scoped_lock lock(machine.mutex);
    const int error = machine.enter(__func__);
    is_initialized = error == 0;
    return static_cast<CUptiResult>(error);
}
CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* call) {
    ANSWER(call->deviceIndex == 0, call->pChipName = "GH100");
}
// An empty image stands for every counter.
CUptiResult cuptiProfilerGetCounterAvailability(CUpti_Profiler_GetCounterAvailability_Params* call) {
    // As the real one does, past the end of an older caller's struct.
    ANSWER(true, call->counterAvailabilityImageSize = 0; call->bAllowDeviceLevelCounters = false);
}
CUptiResult cuptiPmSamplingGetCounterAvailability(CUpti_PmSampling_GetCounterAvailability_Params* call) {
    if (const std::scoped_lock lock(machine.mutex); machine.has_pm_sampler) return CUPTI_ERROR_UNKNOWN;
    ANSWER(true, call->counterAvailabilityImageSize = 0);
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* call) {
    Data& data = Data::at(call->pCounterDataImage);
    ANSWER(
        call->rangeIndex < data.count && call->counterDataImageSize == Data::size_for(data.capacity),
        for (size_t i = 0; i < call->numMetrics; ++i) {
            const std::string name = call->ppMetricNames[i];
            const Entry& entry = data[call->rangeIndex];
            call->pMetricValues[i] = name.ends_with(".sum") ? entry.count : entry.percent;
            if (name == machine.metric_without_value) call->pMetricValues[i] = std::nan("");
        });
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* call) {
    if (const std::scoped_lock lock(machine.mutex); machine.has_range_profiler || machine.has_pm_sampler)
        return CUPTI_ERROR_HARDWARE_BUSY;
    ANSWER(call->ctx != nullptr, machine.has_range_profiler = true; range = {}; call->pRangeProfilerObject = &range);
}
CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* call) {
    RANGE(true, machine.has_range_profiler = false);
}
CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* call) {
    RANGE(call->numMetrics > 0 && call->maxNumRangeTreeNodes >= call->maxNumOfRanges,
          call->counterDataSize = Data::size_for(call->maxNumOfRanges));
}
CUptiResult cuptiRangeProfilerCounterDataImageInitialize(CUpti_RangeProfiler_CounterDataImage_Initialize_Params* call) {
    RANGE(!range.is_started, Data::at(call->pCounterData) = {call->counterDataSize / sizeof(Entry)});
}
CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* call) {
    const bool is_users = call->range == CUPTI_UserRange && call->replayMode == CUPTI_UserReplay &&
                          call->numNestingLevels == 1 && call->minNestingLevel == 1;
    RANGE(is_users && !range.is_started && (range.passes_run == 0 || range.passes_run == range.passes) &&
              Data::at(call->pCounterDataImage).count == 0,
          range = {call->pCounterDataImage, passes_of(call->pConfig, call->configSize), 0, call->maxRangesPerPass});
}
CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* call) {
    RANGE(!range.is_started && range.passes_run < range.passes, range.is_started = true; range.ranges.clear());
}
CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params* call) {
    RANGE(range.is_started && !range.blocks_at_push && range.ranges.size() < range.max_ranges,
          range.blocks_at_push = machine.blocks_launched;
          std::snprintf(range.ranges.emplace_back().name.data(), sizeof Entry::name, "%s", call->pRangeName));
}
CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params* call) {
    RANGE(range.blocks_at_push.has_value(),
          range.ranges.back().count = static_cast<double>(machine.blocks_launched - *range.blocks_at_push);
          range.ranges.back().percent = 50; range.blocks_at_push.reset());
}
CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* call) {
    RANGE(range.is_started, range.is_started = false;
          call->isAllPassSubmitted = ++range.passes_run == range.passes ? 1 : 0);
}
// Backwards, since nothing says that ranges keep their order.
CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* call) {
    RANGE(range.passes != 0 && range.passes_run == range.passes, Data& data = Data::at(range.data);
          data.count = range.ranges.size(); std::ranges::reverse_copy(range.ranges, &data[0]);
          call->numOfRangeDropped = machine.overflows ? 1 : 0);
}
CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params* call) {
    ANSWER(true, call->numTotalRanges = Data::at(call->pCounterDataImage).count);
}
CUptiResult cuptiProfilerHostGetRangeName(CUpti_Profiler_Host_GetRangeName_Params* call) {
    ANSWER(call->delimiter != nullptr,
           call->pRangeName = strdup(Data::at(call->pCounterDataImage)[call->rangeIndex].name.data()));
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* call) {
    if (const std::scoped_lock lock(machine.mutex); machine.has_range_profiler || machine.has_pm_sampler)
        return machine.has_pm_sampler ? CUPTI_ERROR_INVALID_OPERATION : CUPTI_ERROR_HARDWARE_BUSY;
    ANSWER(call->deviceIndex == 0, machine.has_pm_sampler = true; pm = {}; call->pPmSamplingObject = &pm);
}
CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* call) {
    const std::scoped_lock lock(machine.mutex);
    if (!machine.has_pm_sampler || call->pPmSamplingObject != &pm) machine.violations.emplace_back(__func__);
    machine.has_pm_sampler = false;
    return CUPTI_SUCCESS;
}
CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* call) {
    PM(!pm.is_started && passes_of(call->pConfig, call->configSize) == 1 &&
           call->triggerMode == CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL,
       pm.interval_ns = call->samplingInterval);
}
CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* call) {
    PM(call->numMetrics > 0, call->counterDataSize = Data::size_for(call->maxSamples));
}
CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params* call) {
    PM(true, Data::at(call->pCounterData) = {call->counterDataSize / sizeof(Entry)});
}
CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* call) {
    PM(!pm.is_started && pm.interval_ns != 0, pm.is_started = pm.is_first = true; pm.sampled_until_ns = nvidia_now_ns();
       ++machine.pm_starts);
}
CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* call) { PM(pm.is_started, pm.is_started = false); }
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* call) {
    const auto decode = [&] {
        Data& data = Data::at(call->pCounterDataImage);
        const auto now_ns = static_cast<uint64_t>(nvidia_now_ns());
        for (; pm.sampled_until_ns + pm.interval_ns <= now_ns && data.count < data.capacity;
             pm.sampled_until_ns += pm.interval_ns) {
            const uint64_t end_ns = pm.sampled_until_ns + pm.interval_ns;
            const uint64_t start_ns = std::exchange(pm.is_first, false) ? 0 : pm.sampled_until_ns;
            data[data.count++] = {{},
                                  static_cast<double>(end_ns - start_ns),
                                  machine.is_busy_at(static_cast<int64_t>(end_ns)) ? 90.0 : 2.0,
                                  start_ns,
                                  end_ns};
        }
        call->decodeStopReason = data.count == data.capacity ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL
                                                             : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS;
        call->overflow = std::exchange(machine.overflows, false) ? 1 : 0;
    };
    PM(pm.is_started, decode());
}
CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* call) {
    const Data& data = Data::at(call->pCounterDataImage);
    ANSWER(true, call->numTotalSamples = data.capacity; call->numPopulatedSamples = data.count + 1;
           call->numCompletedSamples = data.count);
}
CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* call) {
    const Entry& entry = Data::at(call->pCounterDataImage)[call->sampleIndex];
    PM(true, call->startTimestamp = entry.start_ns; call->endTimestamp = entry.end_ns);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
