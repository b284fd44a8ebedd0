#pragma once

#include "core/session/frame.hpp"
#include "core/session/submission.hpp"

namespace gpum {

// Turns a finished submit's scope records and raw results into rows, and adds them to the frame's totals.
class RowWriter {
public:
    RowWriter(PathTable& paths, RowRegistry& registry, ClockMap& clock)
        : paths_(paths), registry_(registry), clock_(clock) {}

    void write(const Submission& submission, Batch& batch);

private:
    static constexpr uint32_t reserved_parent = ScopeRecord::reserved_parent;

    // What the later steps need of each scope.
    struct Scope {
        uint32_t parent; // As in a ScopeRecord, but numbered across the submit and never `no_parent`.
        uint8_t flags;
    };

    // What a scope's queries gave for the column at hand.
    struct Tally {
        uint32_t pieces;     // Its own, and its descendants' unless the lane nests.
        gpum_status spoiled; // Why one of those cannot be used.
        bool is_lost;
        bool is_dropped;
    };

    // The column whose counts are being written.
    struct Counting {
        size_t index;
        const gpum_column& column;
        const Metric& metric;
        uint32_t key;
        uint64_t* values;
        gpum_status* statuses;
        uint64_t most; // That a piece can truly be.
    };

    // A run of scopes in one gathered row: its children, or its parts.
    struct Link {
        uint32_t first;
        uint32_t end;
        uint32_t reserved;
        bool are_parts;
        uint64_t id; // The gathered row's.
    };

    void write_tree(const Execution& execution);
    void link_to_gathered_row(uint32_t scope, const ScopeRecord& record);
    void link_hidden(uint32_t index, const ScopeRecord& record);
    void swap_enclosed_parents();
    void read_times(const Execution& execution);
    void place_times();
    void gather_times();
    void write_durations(size_t column);
    void write_counts(size_t column);
    void count_execution(const Counting& counting, const Execution& execution);
    void add_segments(const Counting& counting, const Execution& execution, const QueryPlan::Coverage& coverage);
    void add_piece(const Counting& counting, uint32_t scope, uint32_t encloser, Value piece);
    [[nodiscard]] bool is_detached(uint32_t scope, const Metric& metric) const;
    void roll_up_counts(const Counting& counting);
    void settle_times(const Counting& counting);
    void hide_other_passes(const Counting& counting);
    void gather_counts(const Counting& counting);
    void write_column(size_t column);
    [[nodiscard]] uint32_t shown_parent(uint32_t scope) const;
    void make_exclusive(size_t column);
    void gather_values(size_t column);
    void hide_unselected(size_t column);
    void remove_rowless();
    void write_indices();

    [[nodiscard]] gpum_status status_of(const Execution& execution) const;
    [[nodiscard]] gpum_status status_of(const Execution& execution, const QueryPlan::Coverage& coverage,
                                        const Metric& metric) const;

    PathTable& paths_;
    RowRegistry& registry_;
    ClockMap& clock_;

    // Of the submit being written. Scope i is row `first_row_ + i` until parts and hidden scopes are removed.
    const Submission* submission_ = nullptr;
    Batch* batch_ = nullptr;
    FrameTotals* totals_ = nullptr;
    size_t first_row_ = 0;
    uint32_t count_ = 0;
    bool lacks_times_ = false;
    bool has_rowless_ = false;
    uint64_t reference_ticks_ = 0;
    Interval tick_range_; // Like the ticks below, counted from the reference.
    Placement placement_;

    std::vector<Scope> scopes_;
    std::vector<Link> links_;
    std::vector<std::pair<uint32_t, uint32_t>> enclosed_parts_; // Made so by the submit, each with its other parent.
    std::vector<uint32_t> outermost_;
    std::vector<int64_t> start_ticks_;
    std::vector<int64_t> end_ticks_;
    std::vector<uint64_t> durations_;
    std::vector<gpum_status> time_statuses_;
    std::vector<Tally> tallies_;
    bool lane_nests_ = false;
    bool is_plain_sum_ = false; // So far the column is a sum of integers with nothing amiss, and needs no tallies.
};

} // namespace gpum
