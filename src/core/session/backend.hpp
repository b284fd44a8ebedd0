#pragma once

#include "core/catalog/selection.hpp"
#include "core/session/clock_map.hpp"
#include "core/session/slots.hpp"

namespace gpum {

class Submission;

// What the application declared about a command buffer.
struct RecorderTraits {
    void* commands = nullptr; // The API's handle.
    uint32_t family = 0;      // Recorders of one family go to the same kind of queue.
    uint32_t api_flags = 0;   // For the backend.
    uint32_t views = 1;
    bool counts = false;
    bool is_reusable = false;
    bool is_secondary = false;
    bool continues_pass = false;
    bool resumes_pass = false;
};

// The queries that a recorder makes for the selection.
struct QueryPlan {
    // Where one metric is found.
    struct Coverage {
        gpum_status status = GPUM_STATUS_NOT_COLLECTED; // Valid if it is counted.
        bool cannot_occur = false;                      // The queue runs no such work, so totals miss nothing.
        uint32_t counter = 0;                           // Indexes `counters`.
        uint32_t position = 0;                          // Among the slot's values.
    };

    SlotPool* timestamps = nullptr; // Null where none may be written.
    uint32_t slots_per_timestamp = 1;
    std::vector<SlotPool*> counters; // One query of each can be active at a time.
    gpum_boundary counted_boundaries = 0;
    std::vector<Coverage> coverage; // By metric index.
};

// What is particular to one graphics API's queries.
class Backend {
public:
    virtual ~Backend() = default;

    // Called on recording threads.
    virtual void write_timestamp(void* commands, Slot slot, uint32_t views) = 0;
    virtual void begin_query(void* commands, Slot slot, uint32_t kind) = 0;
    virtual void end_query(void* commands, Slot slot, uint32_t kind) = 0;

    // Called under the session's lock. A plan lives as long as the backend.
    virtual const QueryPlan& plan(const Selection& selection, const RecorderTraits& traits) = 0;
    virtual std::unique_ptr<Submission> make_submission(uint32_t family) = 0;
    // Frees every driver object. Nothing else is called afterwards.
    virtual void close() = 0;

    // Called by one collecting thread at a time. Empty if the API cannot pair the two clocks.
    virtual std::optional<Calibration> read_clocks() = 0;

    [[nodiscard]] virtual ClockSpec clock() const = 0;
    [[nodiscard]] virtual uint32_t slot_count() const = 0;
};

} // namespace gpum
