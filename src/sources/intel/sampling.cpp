#include "sources/intel/sampling.hpp"

#include "core/base/log.hpp"
#include "sources/intel/shared_stream.hpp"
#include "sources/shared/process_wide.hpp"

#include <utility>

namespace gpum::intel {
namespace {

class StreamMeter final : public Meter {
public:
    StreamMeter(const UnitCatalog& catalog, const MeterRequest& request)
        : unit_(catalog.unit()), log_(*request.log),
          stream_(ProcessWide<SharedStream>::get(reinterpret_cast<uintptr_t>(unit_.get()), unit_)) {
        const std::scoped_lock lock(unit_->mutex);
        client_.entries = request.entries;
        client_.set = &catalog.set_for(request.entries, use::stream);
        // The hardware keeps its own time, so many reports make up one window. The longest interval is far below the
        // second or two in which a 32-bit counter wraps.
        client_.interval_ns = std::clamp<uint64_t>(request.period_ns / 50, 40'000, 20'000'000);
        client_.sampler = request.sampler;
        stream_->admit(client_);
    }
    ~StreamMeter() override {
        const std::scoped_lock lock(unit_->mutex);
        stream_->leave(client_);
        stream_->dismiss(client_);
    }
    StreamMeter(const StreamMeter&) = delete;
    StreamMeter& operator=(const StreamMeter&) = delete;

    void start() override {
        std::unique_lock lock(unit_->mutex);
        stream_->join(client_);
        const uint64_t granted_ns = stream_->interval_ns();
        lock.unlock();
        if (std::exchange(granted_ns_, granted_ns) == granted_ns) return;
        log_.write(GPUM_LOG_INFO, concat(in_quotes(unit_->source), " asked for a report every ", client_.interval_ns,
                                         " ns, and gets one every ", granted_ns,
                                         " ns. A sample holds whole reports: GpuTime says how long they ran."));
    }

    void stop() noexcept override {
        const std::scoped_lock lock(unit_->mutex);
        stream_->leave(client_);
    }

    [[nodiscard]] uint64_t drain_period_ns() const override { return 250'000'000; }
    void drain() override {
        const std::scoped_lock lock(unit_->mutex);
        stream_->drain();
    }

    void measure(std::span<Value> values) override {
        std::unique_lock lock(unit_->mutex);
        stream_->drain();
        for (size_t i = 0; i < values.size(); ++i) {
            const Column& column = client_.columns[i];
            values[i] =
                column.is_present() ? client_.window.value(i, *column.metric) : Value::missing(GPUM_STATUS_UNSUPPORTED);
        }
        const Stream::Loss loss = client_.loss;
        SharedStream::renew(client_);
        lock.unlock();
        if (loss > worst_loss_) warn(worst_loss_ = loss);
    }

private:
    void warn(Stream::Loss loss) {
        log_.write(
            GPUM_LOG_WARNING,
            loss == Stream::Loss::buffer
                ? "The GPU's buffer of counter reports overflowed, so a sample is dropped. Take samples as often "
                  "as the period says, or choose a longer period. Later overflows are not logged."
                : "The GPU lost counter reports, so a sample's sums are partial. A longer period makes that "
                  "rarer. Later losses are not logged.");
    }

    const std::shared_ptr<Unit> unit_;
    Log& log_;
    const std::shared_ptr<SharedStream> stream_;
    StreamClient client_;
    uint64_t granted_ns_ = 0;
    Stream::Loss worst_loss_ = Stream::Loss::none;
};

class SamplingAdapter final : public UnitAdapter<Adapter> {
public:
    using UnitAdapter::UnitAdapter;

    [[nodiscard]] bool measures_time(const Metric& metric) const override { return catalog_.can_stream(metric); }
    std::unique_ptr<Meter> make_meter(const MeterRequest& request) override {
        return std::make_unique<StreamMeter>(catalog_, request);
    }
};

} // namespace

std::unique_ptr<Adapter> make_sampling_adapter(std::shared_ptr<Unit> unit, Uses uses) {
    return std::make_unique<SamplingAdapter>(std::move(unit), uses);
}

} // namespace gpum::intel
