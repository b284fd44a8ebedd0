#pragma once

#include "core/base/log.hpp"
#include "core/session/slots.hpp"
#include "sources/nvidia/counter_config.hpp"

namespace gpum::nvidia {

// Some metrics, and where a range's values go.
struct RangeLayout {
    RangeLayout(const Chip& chip, std::vector<std::string> metrics, std::vector<gpum_storage> value_storages)
        : config(chip, std::move(metrics)), storages(std::move(value_storages)) {}

    CounterConfig config;
    std::vector<gpum_storage> storages;
};

// CUPTI's range profiler on one CUDA context. Ranges never nest, and are named by their place in the pass.
class RangeProfiler {
public:
    RangeProfiler(std::shared_ptr<const Cupti> cupti, void* context, uint32_t max_ranges, Log& log)
        : cupti_(std::move(cupti)), context_(context), max_ranges_(max_ranges), log_(log) {}

    // Takes the counters, or fails.
    void claim(const std::shared_ptr<RangeLayout>& layout);
    void release() noexcept;

    // `result` is a slot's words, which `end_pass` fills in.
    void push(const std::shared_ptr<RangeLayout>& layout, uint32_t pass, uint64_t* result) noexcept;
    void pop() noexcept;
    // `structure` is the same for the same scopes in the same order.
    void end_pass(uint64_t structure) noexcept;

    [[nodiscard]] bool is_lost() const { return is_lost_; }

private:
    template <class Step> void attempt(Step step) noexcept;
    void configure(const std::shared_ptr<RangeLayout>& layout);
    void begin_pass(const std::shared_ptr<RangeLayout>& layout, uint32_t pass);
    void read_ranges();

    const std::shared_ptr<const Cupti> cupti_;
    void* const context_;
    const uint32_t max_ranges_;
    Log& log_;
    void* profiler_ = nullptr;
    bool has_warned_ = false;
    bool is_lost_ = false;

    // Of the replay.
    std::shared_ptr<RangeLayout> layout_;
    std::vector<uint8_t> data_;
    uint32_t next_pass_ = 0;            // 0 once it has had them all.
    std::pair<uint64_t, size_t> shape_; // Of its first pass.
    gpum_status status_ = GPUM_STATUS_VALID;

    // Of the pass.
    std::vector<uint64_t*> results_;
    uint32_t pass_ = 0;
    size_t value_count_ = 0;
    bool is_last_pass_ = false;
    bool is_started_ = false;
};

} // namespace gpum::nvidia
