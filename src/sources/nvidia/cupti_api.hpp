#pragma once

#include <cstddef>
#include <cstdint>

// The little of CUPTI and of the CUDA driver that the library uses, so that it builds with no NVIDIA header. The tests
// check it against theirs.
namespace gpum::nvidia::cupti {

enum class Result : uint32_t { // NOLINT(performance-enum-size): the size is CUPTI's
    success = 0,
    invalid_operation = 7,
    out_of_memory = 8,
    hardware = 9,
    hardware_busy = 26,
    not_supported = 27,
    virtual_device = 33,
    insufficient_privileges = 35,
    another_subscriber = 39,
    virtual_device_privileges = 40,
    confidential_computing = 41,
    mining_device = 42,
    mig_device = 43,
    sli_device = 44,
    wsl_device = 45,
};

constexpr uint32_t range_profiler = 0;
constexpr uint32_t pm_sampling = 1;
constexpr uint32_t counter_type = 0;
constexpr uint32_t ratio_type = 1;
constexpr uint32_t throughput_type = 2;
constexpr uint32_t user_ranges = 2;
constexpr uint32_t user_replay = 3;
constexpr uint32_t trigger_by_cycles = 0;
constexpr uint32_t trigger_by_time = 1;
constexpr uint32_t keep_oldest = 0;
constexpr uint32_t data_is_full = 1;

using GetVersion = Result(uint32_t* version);

enum class ActivityKind : uint32_t { copy = 1, memset = 2, kernel = 10, peer_copy = 22 };

// The start of each record. It is the same in every version from 12.9 on, and the rest is not read.
struct ActivityRecord {
    ActivityKind kind;
    uint8_t copy_kind;
    uint64_t bytes; // Not of a kernel.
    uint64_t start;
    uint64_t end;
};

// A copy or a memset.
struct MemoryRecord {
    ActivityRecord head;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint32_t correlation;
};

struct PeerCopyRecord {
    ActivityRecord head;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    uint32_t ends[4];
    uint32_t correlation;
};

struct KernelRecord {
    ActivityRecord head;
    uint64_t completed;
    uint32_t device;
    uint32_t context;
    uint32_t stream;
    int32_t shape_and_memory[10];
    uint32_t correlation;
    int64_t grid;
    const char* name;
};

constexpr uint32_t flush_forced = 1;

using ApiCallback = void(void* user_data, uint32_t domain, uint32_t id, const void* data);
using BufferRequest = void(uint8_t** buffer, size_t* size, size_t* max_records);
using BufferReturn = void(void* context, uint32_t stream, uint8_t* buffer, size_t size, size_t valid_size);
using ReadClock = uint64_t();
using Subscribe = Result(void** subscriber, ApiCallback* callback, void* user_data);
using Unsubscribe = Result(void* subscriber);
using SetClock = Result(ReadClock* clock);
using SetBufferCallbacks = Result(BufferRequest* request, BufferReturn* give_back);
using SwitchActivity = Result(ActivityKind kind);
using NextRecord = Result(uint8_t* buffer, size_t valid_size, void** record);
using CountDropped = Result(void* context, uint32_t stream, size_t* dropped);
using FlushActivity = Result(uint32_t flags);

// The CUDA driver's. Each gives 0 for success.
using CudaInit = uint32_t(uint32_t flags);
using CudaDeviceAt = uint32_t(int32_t* device, const char* pci_address);
using CudaCurrentContext = uint32_t(void** context);
using CudaContextDevice = uint32_t(int32_t* device);
using CudaSynchronize = uint32_t();

// Each call takes one struct, whose size CUPTI counts without the padding at its end. These are the layouts of 12.9 and
// 13.0, which later versions accept.
#define GPUM_CUPTI_CALL(function, padding_bytes)     \
    static constexpr const char* symbol = #function; \
    static constexpr size_t padding = padding_bytes; \
    size_t struct_size;                              \
    void* reserved

struct Initialize {
    GPUM_CUPTI_CALL(cuptiProfilerInitialize, 0);
};

struct GetChipName {
    GPUM_CUPTI_CALL(cuptiDeviceGetChipName, 0);
    size_t device_index;
    const char* chip;
};

struct GetContextCounters {
    GPUM_CUPTI_CALL(cuptiProfilerGetCounterAvailability, 0);
    void* context;
    size_t size;
    uint8_t* image;
};

struct GetChips {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetSupportedChips, 0);
    size_t count;
    const char* const* chips;
};

struct CreateHost {
    GPUM_CUPTI_CALL(cuptiProfilerHostInitialize, 0);
    uint32_t profiler;
    const char* chip;
    const uint8_t* available_counters;
    void* host;
};

struct DestroyHost {
    GPUM_CUPTI_CALL(cuptiProfilerHostDeinitialize, 0);
    void* host;
};

struct GetBaseMetrics {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetBaseMetrics, 0);
    void* host;
    uint32_t type;
    const char** names;
    size_t count;
};

struct GetProperties {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetMetricProperties, 4);
    void* host;
    const char* name;
    const char* description;
    const char* hardware_unit;
    const char* unit;
    uint32_t type;
};

struct AddMetrics {
    GPUM_CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, 0);
    void* host;
    const char** names;
    size_t count;
};

struct GetConfigSize {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetConfigImageSize, 0);
    void* host;
    size_t size;
};

struct GetConfig {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetConfigImage, 0);
    void* host;
    size_t size;
    uint8_t* config;
};

struct GetPassCount {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetNumOfPasses, 0);
    size_t size;
    uint8_t* config;
    size_t passes;
};

struct Evaluate {
    GPUM_CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues, 0);
    void* host;
    const uint8_t* data;
    size_t size;
    size_t index;
    const char** names;
    size_t count;
    double* values;
};

struct RangeEnable {
    GPUM_CUPTI_CALL(cuptiRangeProfilerEnable, 0);
    void* context;
    void* profiler;
};

struct RangeDisable {
    GPUM_CUPTI_CALL(cuptiRangeProfilerDisable, 0);
    void* profiler;
};

struct RangeGetDataSize {
    GPUM_CUPTI_CALL(cuptiRangeProfilerGetCounterDataSize, 0);
    void* profiler;
    const char** names;
    size_t count;
    size_t max_ranges;
    uint32_t max_nodes;
    size_t size;
};

struct RangeClearData {
    GPUM_CUPTI_CALL(cuptiRangeProfilerCounterDataImageInitialize, 0);
    void* profiler;
    size_t size;
    uint8_t* data;
};

struct RangeConfigure {
    GPUM_CUPTI_CALL(cuptiRangeProfilerSetConfig, 6);
    void* profiler;
    size_t config_size;
    const uint8_t* config;
    size_t data_size;
    uint8_t* data;
    uint32_t ranges;
    uint32_t replay;
    size_t max_ranges;
    uint16_t levels;
    uint16_t first_level;
    size_t pass;
    uint16_t level;
};

struct RangeStart {
    GPUM_CUPTI_CALL(cuptiRangeProfilerStart, 0);
    void* profiler;
};

struct RangePush {
    GPUM_CUPTI_CALL(cuptiRangeProfilerPushRange, 0);
    void* profiler;
    const char* name;
};

struct RangePop {
    GPUM_CUPTI_CALL(cuptiRangeProfilerPopRange, 0);
    void* profiler;
};

struct RangeStop {
    GPUM_CUPTI_CALL(cuptiRangeProfilerStop, 7);
    void* profiler;
    size_t pass;
    size_t level;
    uint8_t has_all_passes;
};

struct RangeDecode {
    GPUM_CUPTI_CALL(cuptiRangeProfilerDecodeData, 0);
    void* profiler;
    size_t dropped;
};

struct RangeCount {
    GPUM_CUPTI_CALL(cuptiRangeProfilerGetCounterDataInfo, 0);
    const uint8_t* data;
    size_t size;
    size_t count;
};

struct RangeGetName {
    GPUM_CUPTI_CALL(cuptiProfilerHostGetRangeName, 0);
    const uint8_t* data;
    size_t size;
    size_t index;
    const char* delimiter;
    char* name; // The caller's to free.
};

struct PmGetCounters {
    GPUM_CUPTI_CALL(cuptiPmSamplingGetCounterAvailability, 0);
    size_t device_index;
    size_t size;
    uint8_t* image;
};

struct PmEnable {
    GPUM_CUPTI_CALL(cuptiPmSamplingEnable, 0);
    size_t device_index;
    void* sampler;
};

struct PmDisable {
    GPUM_CUPTI_CALL(cuptiPmSamplingDisable, 0);
    void* sampler;
};

struct PmConfigure {
    GPUM_CUPTI_CALL(cuptiPmSamplingSetConfig, 0);
    void* sampler;
    size_t config_size;
    const uint8_t* config;
    size_t buffer_size;
    uint64_t interval;
    uint32_t trigger;
    uint32_t append_mode;
};

struct PmGetDataSize {
    GPUM_CUPTI_CALL(cuptiPmSamplingGetCounterDataSize, 0);
    void* sampler;
    const char** names;
    size_t count;
    uint32_t max_samples;
    size_t size;
};

struct PmClearData {
    GPUM_CUPTI_CALL(cuptiPmSamplingCounterDataImageInitialize, 0);
    void* sampler;
    size_t size;
    uint8_t* data;
};

struct PmStart {
    GPUM_CUPTI_CALL(cuptiPmSamplingStart, 0);
    void* sampler;
};

struct PmStop {
    GPUM_CUPTI_CALL(cuptiPmSamplingStop, 0);
    void* sampler;
};

struct PmDecode {
    GPUM_CUPTI_CALL(cuptiPmSamplingDecodeData, 3);
    void* sampler;
    uint8_t* data;
    size_t size;
    uint32_t stop_reason;
    uint8_t has_overflowed;
};

struct PmCount {
    GPUM_CUPTI_CALL(cuptiPmSamplingGetCounterDataInfo, 0);
    const uint8_t* data;
    size_t size;
    size_t total;
    size_t populated;
    size_t completed;
};

struct PmGetTimes {
    GPUM_CUPTI_CALL(cuptiPmSamplingCounterDataGetSampleInfo, 0);
    void* sampler;
    const uint8_t* data;
    size_t size;
    size_t index;
    uint64_t start_ns;
    uint64_t end_ns;
};

#undef GPUM_CUPTI_CALL

} // namespace gpum::nvidia::cupti
