#pragma once

#include "core/session/backend.hpp"

namespace gpum {

// A plan, put into one session's queries.
class Program {
public:
    // Fails if a source cannot have what the plan needs.
    Program(std::shared_ptr<const Plan> plan, Backend& backend, uint32_t max_blocks);

    [[nodiscard]] const std::shared_ptr<const Plan>& plan() const { return plan_; }
    [[nodiscard]] const std::shared_ptr<const Selection>& selection() const { return selection_; }

    // These need the session's lock.
    const std::shared_ptr<const QueryPlan>& queries(uint32_t pass, const RecorderTraits& traits);
    [[nodiscard]] uint32_t slot_count() const;

private:
    struct Share {
        ScopeAdapter* adapter;
        std::vector<Plan::Entry> entries;
    };

    std::shared_ptr<const QueryPlan> make_queries(uint32_t pass, const RecorderTraits& traits);

    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<const Selection> selection_;
    Backend& backend_;
    uint32_t max_blocks_;
    std::vector<std::vector<Share>> shares_; // By pass.
    LaneBuilder::Pools pools_;
    std::map<std::array<uint32_t, 3>, std::shared_ptr<const QueryPlan>> queries_; // By pass, family and flags.
};

} // namespace gpum
