#pragma once

#include "core/plan/plan.hpp"
#include "core/session/slots.hpp"

#include <map>

namespace gpum {

// What the application declared about a command buffer or a context.
struct RecorderTraits {
    void* commands = nullptr; // The API's handle.
    uint32_t family = 0;      // Recorders of one family go to the same kind of queue.
    uint32_t api_flags = 0;   // For the API's sources. They cover every flag below that shapes a query plan.
    uint32_t views = 1;
    bool counts = false;
    bool is_reusable = false;
    bool is_secondary = false;
    bool continues_pass = false;
    bool resumes_pass = false;
    bool spans_commands = false; // It is the first and the last thing in its command buffer.
    bool has_no_queries = false;
    bool declares_passes = false;
    bool runs_at_once = false; // Its work may start before it is submitted.
};

// A set of a query plan's lanes.
using Lanes = uint16_t;

template <class Visit> void for_each_lane(Lanes lanes, Visit visit) {
    for (uint32_t rest = lanes; rest != 0; rest &= rest - 1) visit(static_cast<uint32_t>(std::countr_zero(rest)));
}

constexpr Lanes lane_bit(size_t lane) { return static_cast<Lanes>(1U << lane); }
constexpr Lanes without(Lanes lanes, Lanes others) { return static_cast<Lanes>(lanes & ~uint32_t{others}); }
inline size_t boundary_number(gpum_boundary boundary) { return static_cast<size_t>(std::countr_zero(boundary)); }

// The queries that one kind of recorder makes for one pass. Each lane is one kind of counting query.
struct QueryPlan {
    static constexpr size_t max_lanes = 16;

    static constexpr char does_not_count[] =
        "It does not count. Set GPUM_VK_RECORDER_COUNT, or for a GL session GPUM_GL_COUNT.";

    // Where one metric is found.
    struct Coverage {
        gpum_status status = GPUM_STATUS_NOT_COLLECTED; // Valid if it is counted.
        bool cannot_occur = false;                      // The queue runs no such work, so totals miss nothing.
        gpum_boundary boundaries = all_boundaries;      // Those that this pass measures it for.
        uint32_t lane = 0;
        uint32_t position = 0; // Among the slot's values.
    };

    [[nodiscard]] Coverage coverage_of(uint32_t key) const {
        const auto found = coverage.find(key);
        return found != coverage.end() ? found->second : Coverage{};
    }

    SlotPool* timestamps = nullptr; // Null where none may be written.
    uint32_t slots_per_timestamp = 1;
    std::vector<std::shared_ptr<SlotPool>> lanes;
    std::unordered_map<uint32_t, Coverage> coverage; // By the key of a column's recipe.

    const Metric* unmeasured = nullptr; // One that other flags would get.
    const char* advice = nullptr;       // Static.

    std::array<Lanes, 4> by_boundary{}; // Those that count for scopes of each.
    Lanes nesting = 0;
    Lanes on_host = 0;
    Lanes whole = 0;
    Lanes on_gpu = 0; // The rest: their queries end at each cut and pause.
    Lanes outside_passes = 0;
    Lanes single_view = 0;
};

// What a source is given to add its queries to a plan.
class LaneBuilder {
public:
    using Pools = std::map<std::pair<const Adapter*, std::vector<uint32_t>>, std::shared_ptr<SlotPool>>;

    // The pool that the selection's recorders share under that key. It is freed along with the selection.
    template <class Make> std::shared_ptr<SlotPool> pool(std::vector<uint32_t> key, Make make) {
        std::shared_ptr<SlotPool>& known = pools[{wanted.front().supplier.adapter, std::move(key)}];
        if (!known) known = make();
        return known;
    }

    // The pool's slots start with one value for each of `entries`, in order.
    void add_lane(std::shared_ptr<SlotPool> pool, std::span<const Plan::Entry> entries);
    void refuse(const Plan::Entry& entry, bool cannot_occur = false);

    std::span<const Plan::Entry> wanted; // Of this source, in the order of its catalogue. Never empty.
    const RecorderTraits& traits;
    gpum_pass_mode mode;
    uint32_t pass;
    uint32_t max_blocks;
    QueryPlan& plan;
    Pools& pools;
};

std::vector<uint32_t> ordinals_of(std::span<const Plan::Entry> entries);

// An adapter that measures scopes.
class ScopeAdapter : public Adapter {
public:
    [[nodiscard]] virtual bool measures_scopes(const Metric& /*metric*/) const { return true; }
    // Takes what its metrics need, such as a counter unit, or fails. Called for each selection that has any.
    virtual void claim(std::span<const Plan::Entry> /*entries*/) {}
    // Called under the session's lock.
    virtual void add_queries(LaneBuilder& builder) = 0;
};

} // namespace gpum
