// The `nvidia.pm` source.
#include "sources/nvidia/pm_source.hpp"

#include "sources/nvidia/counter_catalog.hpp"
#include "sources/nvidia/pm_unit.hpp"
#include "sources/shared/process_wide.hpp"

namespace gpum::nvidia {
namespace {

class PmMeter final : public Meter {
public:
    PmMeter(const Chip& chip, const PmDevice& device, const MeterRequest& request)
        : device_(device), entries_(request.entries),
          unit_(ProcessWide<PmUnit>::get(device.index, chip, device.index)) {
        std::vector<std::string> names;
        names.reserve(entries_.size());
        for (const MeterRequest::Entry& entry : entries_) names.push_back(entry.metric->request);
        client_.config = std::make_shared<CounterConfig>(chip, std::move(names));
        // The hardware's samples keep their own time, so many of them make up one window.
        client_.interval_ns = std::clamp<uint64_t>(request.period_ns / 50, 20'000, 20'000'000);
    }
    ~PmMeter() override { stop(); }
    PmMeter(const PmMeter&) = delete;
    PmMeter& operator=(const PmMeter&) = delete;

    void start() override {
        watching_for_loss([this] { unit_->join(client_); });
    }
    void stop() noexcept override { unit_->leave(client_); }
    [[nodiscard]] uint64_t drain_period_ns() const override { return 500'000'000; }
    void drain() override {
        watching_for_loss([this] { unit_->drain(); });
    }

    void measure(std::span<Value> values) override {
        watching_for_loss([&] {
            const ReportWindow window = unit_->take(client_);
            for (size_t i = 0; i < values.size(); ++i) values[i] = window.value(i, *entries_[i].metric);
        });
    }

private:
    // CUPTI has no error of its own for that.
    template <class Step> void watching_for_loss(Step step) {
        try {
            step();
        } catch (const Error& error) {
            if (device_.is_lost()) fail(GPUM_ERROR_DEVICE_LOST, "The GPU is lost. ", error.what());
            throw;
        }
    }

    const PmDevice& device_;
    std::vector<MeterRequest::Entry> entries_;
    std::shared_ptr<PmUnit> unit_;
    PmClient client_;
};

class PmAdapter final : public CounterAdapter<MeteredAdapter> {
public:
    PmAdapter(Chip chip, PmDevice device) : CounterAdapter(std::move(chip)), device_(std::move(device)) {}

    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override {
        return std::make_unique<PmMeter>(chip(), device_, request);
    }

private:
    PmDevice device_;
};

} // namespace

std::unique_ptr<Adapter> make_pm_adapter(Chip chip, PmDevice device) {
    return std::make_unique<PmAdapter>(std::move(chip), std::move(device));
}

} // namespace gpum::nvidia
