#pragma once

#include "core/catalog/selection.hpp"

#include <gpumetrics/plan.h>

namespace gpum {

// A selection, and the passes that collect it. Immutable.
class Plan {
public:
    // One metric of one pass.
    struct Entry {
        uint32_t key = 0; // That of the columns that it serves.
        const Metric* metric = nullptr;
        Supplier supplier;
        gpum_boundary boundaries = 0;
    };

    // Needs the source's lock.
    Plan(const std::shared_ptr<IMetricsSource>& source, std::string_view text, gpum_pass_mode mode,
         const Selection::Veto& veto = {});

    [[nodiscard]] const Selection& selection() const { return selection_; }
    [[nodiscard]] gpum_pass_mode mode() const { return mode_; }
    [[nodiscard]] uint32_t pass_count() const { return static_cast<uint32_t>(entries_.size()); }
    [[nodiscard]] std::span<const Entry> entries(uint32_t pass) const { return entries_[pass]; }

    // Some values come only after several passes over the same work.
    [[nodiscard]] bool needs_replay() const { return needs_replay_; }

    [[nodiscard]] gpum_plan_info info() const;
    [[nodiscard]] gpum_pass_info pass_info(uint32_t pass) const;

private:
    class Builder;

    void list_metrics();

    gpum_pass_mode mode_;
    Selection selection_;
    bool needs_rerecording_ = false;
    bool needs_replay_ = false;
    std::vector<std::vector<Entry>> entries_;
    std::vector<std::vector<gpum_pass_metric>> listed_;
    std::vector<gpum_conflict> conflicts_;
    std::deque<std::string> reasons_;
};

} // namespace gpum
