#pragma once

#include "core/base/error.hpp"
#include "core/session/clock_map.hpp"
#include "core/session/query_plan.hpp"
#include "core/session/session_catalog.hpp"

namespace gpum {

class Submission;

// What is particular to one graphics API's timestamps and submits.
class Backend {
public:
    virtual ~Backend() = default;

    // The first is the one whose timestamps these are.
    virtual std::vector<SourceFactory> sources() = 0;

    // Called on recording threads. `views` is 0 where the recorder is known to be outside every pass.
    virtual void write_timestamp(void* commands, Slot slot, uint32_t views) = 0;

    // Called under the session's lock. The timestamps' pool lives until `close`.
    virtual void add_timestamps(const RecorderTraits& traits, QueryPlan& plan) = 0;
    virtual std::unique_ptr<Submission> make_submission(uint32_t family) = 0;
    // Frees every driver object. Nothing else is called afterwards.
    virtual void close() = 0;

    // Called by one collecting thread at a time. Empty if the API cannot pair the two clocks.
    virtual std::optional<Calibration> read_clocks() = 0;

    // Whether the application begins and submits its recorders with the calls that name no API.
    enum class PlainRecorders : uint8_t { none, any, with_commands };
    [[nodiscard]] virtual PlainRecorders plain_recorders() const { return PlainRecorders::none; }
    // Why the calling thread cannot use the driver now, such as a context that is not current. Null if it can.
    [[nodiscard]] virtual const char* obstacle() { return nullptr; }
    // How often the driver has said that its clock jumped. `poll_disjoint` asks it first.
    [[nodiscard]] virtual uint64_t disjoint_events() const { return 0; }
    virtual uint64_t poll_disjoint() { return 0; }

    // As far as the API says.
    [[nodiscard]] virtual Device identity() const { return {}; }
    [[nodiscard]] virtual ClockSpec clock() const = 0;
    // In its own pools.
    [[nodiscard]] virtual uint32_t slot_count() const = 0;
};

// For an API whose durations come from a counter, with no times to place them at.
class UntimedBackend : public Backend {
public:
    void write_timestamp(void* /*commands*/, Slot /*slot*/, uint32_t /*views*/) final {}
    void add_timestamps(const RecorderTraits& /*traits*/, QueryPlan& /*plan*/) final {}
    std::optional<Calibration> read_clocks() final { return std::nullopt; }
    [[nodiscard]] ClockSpec clock() const final { return {}; }
    [[nodiscard]] uint32_t slot_count() const final { return 0; }
};

inline void require_usable(Backend& backend) {
    if (const char* const obstacle = backend.obstacle()) fail(GPUM_ERROR_INVALID_OPERATION, obstacle);
}

} // namespace gpum
