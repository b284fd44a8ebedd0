#pragma once

#include "core/plan/plan.hpp"
#include "core/results/batch.hpp"

namespace gpum {

// Joins the rows of a replay's passes into one frame. The rows and their times are the first pass's.
class ReplayMerger {
public:
    explicit ReplayMerger(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {}

    // Takes the whole frame of the next pass. Gives a sentence on how its scopes differ from the first's, or nothing.
    std::string add(std::shared_ptr<Batch> rows);

    [[nodiscard]] uint32_t passes_added() const { return passes_added_; }
    // Null before the first pass.
    [[nodiscard]] const std::shared_ptr<Batch>& merged() const { return merged_; }

private:
    void fill(const Batch& rows, std::span<const uint32_t> matches);

    std::shared_ptr<const Plan> plan_;
    std::shared_ptr<Batch> merged_;
    uint32_t passes_added_ = 0;
};

} // namespace gpum
