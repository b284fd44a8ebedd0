#include "core/catalog/adapter.hpp"

namespace gpum {
namespace {

class ReadingMeter final : public Meter {
public:
    ReadingMeter(Adapter& adapter, std::vector<MeterRequest::Entry> entries)
        : adapter_(adapter), entries_(std::move(entries)) {}

    void measure(std::span<Value> values) override {
        for (size_t i = 0; i < values.size(); ++i) values[i] = adapter_.read(*entries_[i].metric, entries_[i].instance);
    }

private:
    Adapter& adapter_;
    std::vector<MeterRequest::Entry> entries_;
};

} // namespace

std::unique_ptr<Meter> Adapter::make_meter(const MeterRequest& request) {
    return std::make_unique<ReadingMeter>(*this, request.entries);
}

Value MeteredAdapter::read(const Metric& metric, const Instance* instance) {
    Value value = Value::missing(GPUM_STATUS_UNSUPPORTED);
    if (metric.needs_window) return value;
    const std::unique_ptr<Meter> meter = make_meter({{{&metric, instance}}});
    meter->start();
    meter->measure({&value, 1});
    return value;
}

} // namespace gpum
