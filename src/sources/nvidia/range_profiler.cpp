#include "sources/nvidia/range_profiler.hpp"

#include "core/base/value.hpp"

#include <cstdlib>
#include <utility>

namespace gpum::nvidia {

// After a failure CUPTI's state is unknown, so the replay is given up and the next starts afresh.
template <class Step> void RangeProfiler::attempt(Step step) noexcept {
    if (status_ != GPUM_STATUS_VALID) return;
    try {
        step();
    } catch (const std::exception& error) {
        status_ = GPUM_STATUS_DROPPED;
        release();
        is_lost_ = cupti_->has_context_failed();
        if (!std::exchange(has_warned_, true)) log_.write(GPUM_LOG_WARNING, error.what());
    }
}

void RangeProfiler::release() noexcept {
    if (std::exchange(is_started_, false)) cupti_->ignoring_failure(cupti::RangeStop{.profiler = profiler_});
    if (profiler_ != nullptr)
        cupti_->ignoring_failure(cupti::RangeDisable{.profiler = std::exchange(profiler_, nullptr)});
}

void RangeProfiler::configure(const std::shared_ptr<RangeLayout>& layout) {
    const Cupti& call = *cupti_;
    if (std::exchange(next_pass_, 0) != 0) release();
    if (profiler_ == nullptr) profiler_ = call(cupti::RangeEnable{.context = context_}).profiler;
    layout_ = layout;
    CounterConfig& config = layout->config;
    data_.resize(call(cupti::RangeGetDataSize{.profiler = profiler_,
                                              .names = config.names().data(),
                                              .count = config.names().size(),
                                              .max_ranges = max_ranges_,
                                              .max_nodes = max_ranges_})
                     .size);
    call(cupti::RangeClearData{.profiler = profiler_, .size = data_.size(), .data = data_.data()});
    call(cupti::RangeConfigure{.profiler = profiler_,
                               .config_size = config.image().size(),
                               .config = config.image().data(),
                               .data_size = data_.size(),
                               .data = data_.data(),
                               .ranges = cupti::user_ranges,
                               .replay = cupti::user_replay,
                               .max_ranges = max_ranges_,
                               .levels = 1,
                               .first_level = 1,
                               .level = 1});
}

void RangeProfiler::claim(const std::shared_ptr<RangeLayout>& layout) {
    results_.reserve(max_ranges_);
    if (profiler_ != nullptr) return;
    try {
        configure(layout);
    } catch (...) {
        release();
        throw;
    }
}

void RangeProfiler::begin_pass(const std::shared_ptr<RangeLayout>& layout, uint32_t pass) {
    if (pass == 0) configure(layout);
    if (layout != layout_ || pass != next_pass_) {
        status_ = GPUM_STATUS_MISMATCH;
        return;
    }
    (*cupti_)(cupti::RangeStart{.profiler = profiler_});
    is_started_ = true;
}

void RangeProfiler::push(const std::shared_ptr<RangeLayout>& layout, uint32_t pass, uint64_t* result) noexcept {
    if (results_.empty()) {
        pass_ = pass;
        value_count_ = layout->storages.size();
        is_last_pass_ = pass + 1 == layout->config.passes();
        if (pass == 0) status_ = GPUM_STATUS_VALID;
        attempt([&] { begin_pass(layout, pass); });
    }
    // The slots' pool gives no more than were reserved.
    results_.push_back(result);
    attempt([&] { (*cupti_)(cupti::RangePush{.profiler = profiler_, .name = concat(results_.size() - 1).c_str()}); });
}

void RangeProfiler::pop() noexcept {
    attempt([&] { (*cupti_)(cupti::RangePop{.profiler = profiler_}); });
}

void RangeProfiler::read_ranges() {
    const Cupti& call = *cupti_;
    // A range that one pass dropped would have only the others' counters.
    if (const size_t dropped = call(cupti::RangeDecode{.profiler = profiler_}).dropped; dropped != 0)
        fail(GPUM_ERROR_OUT_OF_MEMORY, "CUPTI dropped ", dropped, " ranges, so the frame's counters are dropped.");
    const size_t count = call(cupti::RangeCount{.data = data_.data(), .size = data_.size()}).count;
    for (size_t index = 0; index < count; ++index) {
        char* const name =
            call(cupti::RangeGetName{.data = data_.data(), .size = data_.size(), .index = index, .delimiter = "/"})
                .name;
        const size_t place = to_number<size_t>(or_empty(name)).value_or(SIZE_MAX);
        std::free(name);
        if (place >= results_.size()) continue;
        const std::span<const double> values = layout_->config.evaluate(data_, index);
        for (size_t i = 0; i < values.size(); ++i) {
            const bool fits = is_float(layout_->storages[i]) || (values[i] >= 0 && values[i] < 0x1p63);
            results_[place][i] = fits ? to_bits(values[i], layout_->storages[i]) : GPUM_NO_VALUE;
        }
        results_[place][values.size()] = written_with(GPUM_STATUS_VALID);
    }
}

void RangeProfiler::end_pass(uint64_t structure) noexcept {
    if (results_.empty()) return;
    for (uint64_t* result : results_) result[value_count_] = written_with(GPUM_STATUS_DROPPED);
    attempt([&] {
        is_started_ = false;
        const bool has_all = (*cupti_)(cupti::RangeStop{.profiler = profiler_}).has_all_passes != 0;
        next_pass_ = pass_ + 1;
        if (pass_ == 0) shape_ = {structure, results_.size()};
        if (shape_ != std::pair(structure, results_.size())) {
            status_ = GPUM_STATUS_MISMATCH;
        } else if (is_last_pass_) {
            if (!has_all)
                fail(GPUM_ERROR_FAILED,
                     "CUPTI wants more passes than it planned, so the frame's counters are dropped.");
            read_ranges();
            next_pass_ = 0;
        }
    });
    if (!is_last_pass_ || status_ != GPUM_STATUS_VALID) {
        for (uint64_t* result : results_)
            result[value_count_] = written_with(is_last_pass_ ? status_ : gpum_status{GPUM_STATUS_NOT_IN_THIS_PASS});
    }
    results_.clear();
}

} // namespace gpum::nvidia
