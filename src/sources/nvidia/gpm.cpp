#include "sources/nvidia/gpm.hpp"

namespace gpum::nvidia {

using nvml::Result;

GpmWindow::GpmWindow(const Nvml& library, nvml::Gpu gpu, std::span<const uint32_t> ids)
    : call_(library.call), gpu_(gpu) {
    for (const uint32_t id : ids) request_->metrics[request_->count++].id = id;
}

GpmWindow::~GpmWindow() {
    for (const Snapshot& snapshot : snapshots_) {
        if (snapshot.handle != nullptr) call_.gpm_free(snapshot.handle);
    }
}

Result GpmWindow::take(Snapshot& snapshot) {
    Result result = snapshot.handle == nullptr ? call_.gpm_allocate(&snapshot.handle) : Result::success;
    if (result == Result::success) result = call_.gpm_sample(gpu_, snapshot.handle);
    snapshot.taken_ns = result == Result::success ? std::optional(platform::monotonic_ns()) : std::nullopt;
    return result;
}

void GpmWindow::start() {
    for (Snapshot& snapshot : snapshots_) snapshot.taken_ns.reset();
    take(snapshots_[snapshots_.size() - 2]);
}

// NVML wants its snapshots more than 100 ms apart, so a shorter window starts from the latest that is that old.
void GpmWindow::measure() {
    constexpr int64_t least_span_ns = 100'000'000;
    constexpr int64_t least_spacing_ns = least_span_ns / 3;
    const int64_t now_ns = platform::monotonic_ns();
    status_ = status_of(take(snapshots_.back()));
    if (status_ != GPUM_STATUS_VALID) {
        // Or the next value would cover this window too.
        for (Snapshot& snapshot : snapshots_) snapshot.taken_ns.reset();
        return;
    }
    request_->first = nullptr;
    request_->second = snapshots_.back().handle;
    for (const Snapshot& snapshot : snapshots_) {
        if (now_ns - snapshot.taken_ns.value_or(now_ns) > least_span_ns) request_->first = snapshot.handle;
    }
    status_ = request_->first != nullptr ? status_of(call_.gpm_metrics(request_.get()))
                                         : gpum_status{GPUM_STATUS_NOT_COLLECTED};
    const std::optional<int64_t> kept_ns = snapshots_[snapshots_.size() - 2].taken_ns;
    if (!kept_ns || now_ns - *kept_ns > least_spacing_ns) std::ranges::rotate(snapshots_, snapshots_.begin() + 1);
}

Value GpmWindow::value(uint32_t id, double scale) const {
    const nvml::GpmMetric& metric = *std::ranges::find(request_->metrics, id, &nvml::GpmMetric::id);
    const gpum_status status = status_ != GPUM_STATUS_VALID ? status_ : status_of(metric.result);
    return status == GPUM_STATUS_VALID ? Value::valid(to_bits(metric.value * scale, GPUM_STORAGE_F64))
                                       : Value::missing(status);
}

} // namespace gpum::nvidia
