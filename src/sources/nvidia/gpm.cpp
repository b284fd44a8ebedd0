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
    snapshots_[0].taken_ns.reset();
    take(snapshots_[1]);
}

// NVML wants its snapshots more than 100 ms apart, so a shorter window starts from an earlier one's.
void GpmWindow::measure() {
    auto& [older, newer, latest] = snapshots_;
    const int64_t too_recent_ns = platform::monotonic_ns() - 100'000'000;
    status_ = status_of(take(latest));
    if (status_ != GPUM_STATUS_VALID) {
        // Or the next value would cover this window too.
        older.taken_ns = newer.taken_ns = std::nullopt;
        return;
    }
    request_->second = latest.handle;
    if (!newer.taken_ns || *newer.taken_ns < too_recent_ns) std::ranges::rotate(snapshots_, snapshots_.begin() + 1);
    request_->first = older.handle;
    status_ = older.taken_ns ? status_of(call_.gpm_metrics(request_.get())) : gpum_status{GPUM_STATUS_NOT_COLLECTED};
}

Value GpmWindow::value(uint32_t id, double scale) const {
    const nvml::GpmMetric& metric = *std::ranges::find(request_->metrics, id, &nvml::GpmMetric::id);
    const gpum_status status = status_ != GPUM_STATUS_VALID ? status_ : status_of(metric.result);
    return status == GPUM_STATUS_VALID ? Value::valid(to_bits(metric.value * scale, GPUM_STORAGE_F64))
                                       : Value::missing(status);
}

} // namespace gpum::nvidia
