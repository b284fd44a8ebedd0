#include "sources/opengl/backend.hpp"

#include "core/catalog/portable.hpp"
#include "sources/opengl/counters.hpp"
#include "sources/opengl/disjoint.hpp"
#include "sources/opengl/intel_reports.hpp"
#include "sources/opengl/queries.hpp"

#include <utility>

namespace gpum::opengl {
namespace {

// A frame's queries, and the fence after them. Some drivers wait when asked whether a query is available.
class FencedSubmission final : public Submission {
public:
    explicit FencedSubmission(const Driver& driver) : driver_(driver) {}
    ~FencedSubmission() override {
        if (fence_ != nullptr && driver_.is_current()) delete_fence();
    }

    void follow_work() noexcept override {
        // One that ended with a lost context still has its fence.
        if (fence_ != nullptr) delete_fence();
        if (driver_.gl.fence_sync != nullptr) fence_ = driver_.gl.fence_sync(gl::sync_gpu_commands_complete, 0);
        fenced_ns_ = platform::monotonic_ns();
    }

    Progress poll() override {
        if (driver_.is_lost()) return Progress::lost;
        if (fence_ == nullptr)
            return read() == Readout::pending && driver_.gl.fence_sync == nullptr ? Progress::running
                                                                                  : Progress::finished;
        // The swap that follows the frame will flush it. A program that never swaps gets a flush a little later.
        constexpr int64_t time_to_swap_ns = 1'000'000;
        const bool flushes = platform::monotonic_ns() - fenced_ns_ > time_to_swap_ns;
        if (driver_.gl.client_wait_sync(fence_, flushes ? gl::sync_flush_commands_bit : 0, 0) == gl::timeout_expired)
            return Progress::running;
        delete_fence();
        return Progress::finished;
    }

    Readout read() override {
        // With a buffer bound, GL would take each result's address for an offset into it.
        const auto buffer =
            static_cast<Object>(driver_.has_query_buffer ? driver_.integer(gl::query_buffer_binding) : 0);
        use_host_words();
        if (buffer != 0) driver_.gl.bind_buffer(gl::query_buffer, 0);
        const auto restore = [&](const Driver* driver) { driver->gl.bind_buffer(gl::query_buffer, buffer); };
        const std::unique_ptr<const Driver, decltype(restore)> binding(buffer != 0 ? &driver_ : nullptr, restore);
        const Readout readout = read_own();
        // A lost context says that every query is available.
        return driver_.is_lost() ? Readout::lost : readout;
    }

private:
    void delete_fence() { driver_.gl.delete_sync(std::exchange(fence_, nullptr)); }

    const Driver& driver_;
    Sync fence_ = nullptr;
    int64_t fenced_ns_ = 0;
};

class GlBackend final : public Backend {
public:
    GlBackend(const std::shared_ptr<Context>& context, const gpum_gl_session_desc& desc, SessionLimits limits)
        : driver_(std::make_shared<Driver>(desc.get_proc_address, desc.get_current_context)), flags_(desc.flags),
          timestamp_bits_(context->is_disabled(source_name) ? 0 : timestamp_bits(*driver_)),
          query_counter_(driver_->gl.query_counter), flushes_(driver_->needs_flush_to_time),
          unit_(std::make_shared<CounterUnit>(CounterUnit{context})) {
        if (timestamp_bits_ != 0) timestamps_.emplace(driver_, std::vector{gl::timestamp}, limits.slot_blocks);
    }

    std::vector<SourceFactory> sources() override {
        const auto info = [](const char* name) {
            return SourceInfo{name, GPUM_SOURCE_API_QUERY, GPUM_GRAPHICS_OPENGL};
        };
        const uint32_t flags = unit_->context->is_disabled(source_name) ? switched_off : flags_;
        std::vector<SourceFactory> factories{
            {info(source_name), [this, flags] { return make_query_adapter(driver_, flags); }}};
        for (const Vendor& vendor : vendors) {
            factories.push_back(
                {info(vendor.source), [this, &vendor] { return make_counters_adapter(vendor, driver_, unit_); }});
        }
        factories.push_back({{intel::md_name, GPUM_SOURCE_VENDOR_QUERY, GPUM_GRAPHICS_OPENGL}, [this] {
                                 if (!reports_) reports_ = make_report_collector(driver_, unit_);
                                 return reports_->make_adapter();
                             }});
        return factories;
    }

    void write_timestamp(void* /*commands*/, Slot slot, uint32_t /*views*/) override {
        const Object query = reinterpret_cast<const Object*>(slot.pool)[slot.index];
        if (flushes_) [[unlikely]]
            return write_flushed_timestamp(query);
        query_counter_(query, gl::timestamp);
    }

    void add_timestamps(const RecorderTraits& /*traits*/, QueryPlan& plan) override {
        plan.timestamps = timestamps_ ? &*timestamps_ : nullptr;
    }
    std::unique_ptr<Submission> make_submission(uint32_t /*family*/) override {
        return std::make_unique<FencedSubmission>(*driver_);
    }
    void close() override {
        timestamps_.reset();
        reports_.reset();
    }

    std::optional<Calibration> read_clocks() override {
        if (timestamp_bits_ == 0 || driver_->gl.get_integer64 == nullptr || (flags_ & GPUM_GL_NO_CALIBRATION) != 0)
            return std::nullopt;
        return calibrate_around([this](uint64_t& ticks) {
            int64_t now = 0;
            driver_->gl.get_integer64(gl::timestamp, &now);
            ticks = static_cast<uint64_t>(now);
            return now != 0;
        });
    }

    const char* obstacle() override {
        return driver_->is_current() ? nullptr
                                     : "The session's GL context is not current on this thread. Make it current first.";
    }
    [[nodiscard]] uint64_t disjoint_events() const override { return disjoint_.events(); }
    uint64_t poll_disjoint() override { return timestamps_ || (flags_ & GPUM_GL_COUNT) != 0 ? disjoint_.poll() : 0; }
    [[nodiscard]] Device identity() const override { return {.name = driver_->renderer}; }
    [[nodiscard]] ClockSpec clock() const override { return {timestamp_bits_ != 0 ? timestamp_bits_ : 64, 1}; }
    [[nodiscard]] uint32_t slot_count() const override { return timestamps_ ? timestamps_->slot_count() : 0; }

private:
    [[gnu::noinline]] void write_flushed_timestamp(Object query) const {
        driver_->gl.flush();
        query_counter_(query, gl::timestamp);
        driver_->gl.flush();
    }

    const std::shared_ptr<const Driver> driver_;
    const uint32_t flags_;
    const uint32_t timestamp_bits_;
    void (*const query_counter_)(Object, Enum);
    const bool flushes_;
    const std::shared_ptr<CounterUnit> unit_;
    DisjointWatcher disjoint_{*driver_};
    std::optional<QueryPool> timestamps_;
    std::unique_ptr<intel::ReportCollector> reports_;
};

} // namespace

std::pair<std::shared_ptr<Session>, Recorder*> create_session(const std::shared_ptr<Context>& context,
                                                              const gpum_gl_session_desc& desc) {
    check_flags("`flags`", desc.flags, (GPUM_GL_NO_CALIBRATION << 1U) - 1);
    const SessionLimits limits(desc.max_scopes);
    const auto session =
        std::make_shared<Session>(context, std::make_unique<GlBackend>(context, desc, limits),
                                  desc.metrics != nullptr ? desc.metrics : gpu_duration, desc.pass_mode, limits);
    return {session,
            &session->make_immediate_recorder({.counts = (desc.flags & GPUM_GL_COUNT) != 0, .runs_at_once = true})};
}

std::shared_ptr<IMetricsSource> create_source(Session& session) {
    if (dynamic_cast<const GlBackend*>(&session.backend()) == nullptr)
        fail(GPUM_ERROR_INVALID_PARAMETER, "The session is not a GL session.");
    require_usable(session.backend());
    return SessionCatalog(session.context(), session.backend().sources()).whole();
}

} // namespace gpum::opengl
