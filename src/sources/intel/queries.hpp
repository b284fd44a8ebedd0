#pragma once

#include "core/context.hpp"
#include "core/session/query_plan.hpp"
#include "sources/intel/catalog.hpp"

// Counters per scope. An API's backend collects raw reports, and Intel's library programs the unit and decodes them.
namespace gpum::intel {

class ReportCollector;

// The metrics of one pass, and the set that has them.
class PassDecoder {
public:
    PassDecoder(ReportCollector& collector, Set& set, std::span<const MeterRequest::Entry> entries);

    [[nodiscard]] Set& set() const { return set_; }
    [[nodiscard]] uint32_t value_count() const { return static_cast<uint32_t>(columns_.size()); }

    // For the calls of that name in the pool.
    bool try_enter();
    void leave() noexcept;

    // Fills in the values, and says whether they can be used. One thread at a time.
    gpum_status decode(std::span<const std::byte> report, uint64_t* values);

private:
    ReportCollector& collector_;
    Set& set_;
    std::vector<Column> columns_;
    std::optional<size_t> time_;
    std::vector<std::pair<size_t, gpum_status>> faults_; // Flags of the report, and what each makes of its values.
    Rows rows_;
};

// One session's use of a unit. The unit has one set at a time, which changes only when no recorder has the last.
class ReportCollector {
public:
    struct Traits {
        Uses use = 0;
        bool nests = false;
        uint64_t longest_query_ns = 0; // The driver's values for a longer one may have wrapped.
        void* context = nullptr;       // Level Zero's.
    };

    ReportCollector(std::shared_ptr<Context> context, std::shared_ptr<Unit> unit, Traits traits)
        : context_(std::move(context)), unit_(std::move(unit)), traits_(traits) {}
    virtual ~ReportCollector();
    ReportCollector(const ReportCollector&) = delete;
    ReportCollector& operator=(const ReportCollector&) = delete;

    // It must not be used once this is gone, except to list.
    std::unique_ptr<Adapter> make_adapter();

protected:
    // Null if that kind of recorder cannot have these queries.
    virtual std::shared_ptr<SlotPool> make_pool(PassDecoder decoder, const LaneBuilder& builder) = 0;
    // Fails if the API cannot collect that set.
    virtual void check(const PassDecoder& /*decoder*/) const {}
    // False if the session's other sources still have the unit open, so that it would look busy.
    virtual bool close_other_queries() { return true; }
    // Lets go of the last set, or says that it cannot yet.
    virtual bool before_switch(const PassDecoder& /*next*/) { return true; }
    virtual void after_switch() {}
    void warn_once(std::string_view cause);

private:
    friend PassDecoder;
    class QueryAdapter;

    void claim(const PassDecoder& decoder);
    bool try_enter(const PassDecoder& decoder);

    const std::shared_ptr<Context> context_;
    const std::shared_ptr<Unit> unit_;
    const Traits traits_;
    // Guarded by the unit's lock, except that `recorders_` may fall at any time.
    std::optional<Lease> lease_;
    Set* active_ = nullptr;
    std::atomic<uint32_t> recorders_{0};
    std::atomic<bool> has_warned_{false};
};

// For a catalogue of what a session could collect.
std::unique_ptr<Adapter> make_listing_adapter(std::shared_ptr<Unit> unit, Uses use);

} // namespace gpum::intel
