#include "sources/opengl/intel_reports.hpp"

#include "sources/intel/md_library.hpp"

namespace gpum::opengl {
namespace {

// The driver's set whose data is one raw report.
class RawSet final : public IntelMonitors {
public:
    RawSet(const Driver& driver, intel::PassDecoder decoder) : IntelMonitors(driver), decoder_(std::move(decoder)) {
        void (*find_set)(const char*, uint32_t*) = nullptr;
        driver.load(find_set, "glGetPerfQueryIdByNameINTEL");
        const ErrorTrap trap(driver);
        uint32_t id = 0;
        find_set(decoder_.set().gl_query_name.c_str(), &id);
        if (trap.has_failed() || id == 0 || describe_set(id).data_bytes != decoder_.set().query_bytes) {
            fail(GPUM_ERROR_UNSUPPORTED,
                 "The GL driver has no raw report that Metrics Discovery can decode on this GPU. "
                 "Use the source opengl.intel, or a sampler.");
        }
        counters.assign(decoder_.value_count(), {.group = id});
    }

    bool read(Object monitor, std::span<const Counter> /*wanted*/, uint64_t* values) override {
        const std::span<const std::byte> report = fetch(monitor, static_cast<uint32_t>(decoder_.set().query_bytes));
        if (!report.empty()) status_ = decoder_.decode(report, values);
        return !report.empty();
    }
    [[nodiscard]] gpum_status status() const override { return status_; }
    bool try_enter() override { return decoder_.try_enter(); }
    void leave() noexcept override { decoder_.leave(); }

private:
    intel::PassDecoder decoder_;
    gpum_status status_ = GPUM_STATUS_VALID;
};

class Collector final : public intel::ReportCollector {
public:
    Collector(std::shared_ptr<const Driver> driver, std::shared_ptr<CounterUnit> unit, std::shared_ptr<intel::Unit> gpu)
        : ReportCollector(unit->context, std::move(gpu),
                          {.use = intel::use::opengl, .nests = true, .longest_query_ns = longest_intel_query_ns}),
          driver_(std::move(driver)), unit_(std::move(unit)) {}

private:
    std::shared_ptr<SlotPool> make_pool(intel::PassDecoder decoder, const LaneBuilder& builder) override {
        return make_monitor_pool({driver_, std::make_shared<RawSet>(*driver_, std::move(decoder)), unit_},
                                 builder.max_blocks);
    }

    void check(const intel::PassDecoder& decoder) const override { const RawSet raw(*driver_, decoder); }

    bool close_other_queries() override {
        if (unit_->unread_monitors == 0) unit_->delete_monitors();
        return unit_->unread_monitors == 0;
    }

    // iris looks for the set that Metrics Discovery has programmed only after its last monitor, a raw one, is deleted.
    bool before_switch(const intel::PassDecoder& next) override {
        if (!unit_->is_free()) return false;
        unit_->delete_monitors();
        RawSet raw(*driver_, next);
        const ErrorTrap trap(*driver_);
        raw.destroy(raw.create(raw.counters));
        return true;
    }

    const std::shared_ptr<const Driver> driver_;
    const std::shared_ptr<CounterUnit> unit_;
};

} // namespace

std::unique_ptr<intel::ReportCollector> make_report_collector(std::shared_ptr<const Driver> driver,
                                                              std::shared_ptr<CounterUnit> unit) {
    if (!driver->has("GL_INTEL_performance_query")) {
        refuse_to_start(intel::md_name,
                        {GPUM_UNAVAILABLE_UNSUPPORTED, "", "The driver lacks GL_INTEL_performance_query.",
                         "It needs a context on an Intel GPU."});
    }
    std::shared_ptr<intel::Unit> gpu = intel::md_unit_for_session(*unit->context, [&] { return driver->device_id(); });
    return std::make_unique<Collector>(std::move(driver), std::move(unit), std::move(gpu));
}

} // namespace gpum::opengl
