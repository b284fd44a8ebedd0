#include "core/session/submission.hpp"

#include "core/base/error.hpp"

namespace gpum {

bool Submission::add_execution(Recording& recording, uint32_t parent_scope, uint64_t visit) {
    const bool is_repeat = recording.last_visit == visit;
    if (is_repeat && !recording.traits.is_secondary) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "A recorder appears twice in one submit, so its second run would overwrite "
                                           "the first. Submit it in two calls.");
    }
    if (scope_count + recording.scope_count > max_id_index) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "A submit holds at most ", max_id_index, " scopes.");
    }
    if (is_repeat) executions[recording.last_execution].is_readable = false;
    recording.last_visit = visit;
    recording.last_execution = static_cast<uint32_t>(executions.size());

    const uint32_t first_scope = scope_count;
    executions.push_back({&recording, first_scope, parent_scope, 0, !is_repeat && !recording.is_unreadable});
    scope_count += recording.scope_count;
    has_reusable = has_reusable || recording.traits.is_reusable;

    bool has_repeat = is_repeat;
    for (const Recording::Secondary& secondary : recording.secondaries) {
        const uint32_t parent =
            secondary.parent == ScopeRecord::no_parent ? parent_scope : first_scope + secondary.parent;
        has_repeat = add_execution(*secondary.recording, parent, visit) || has_repeat;
    }
    return has_repeat;
}

void Submission::add_ranges(const SlotLane& lane, bool is_readable) {
    if (is_readable) optional_slots_ += lane.optional_slot_count();
    for (const SlotBlock* block = lane.first_block(); block != nullptr; block = block->next) {
        SlotRange* previous = ranges.empty() ? nullptr : &ranges.back();
        if (previous != nullptr && previous->is_readable == is_readable && previous->first.pool == block->first.pool &&
            previous->first.index + previous->count == block->first.index) {
            previous->count += block->used;
        } else {
            ranges.push_back({block->first, block->used, lane.pool()->words_per_slot(), word_count, is_readable});
        }
        word_count += size_t{block->used} * lane.pool()->words_per_slot();
    }
}

bool Submission::lay_out(std::span<Recording* const> primaries, uint64_t visit) {
    executions.clear();
    ranges.clear();
    words = {};
    word_count = optional_slots_ = 0;
    scope_count = read_attempts = 0;
    has_reusable = is_committed = has_run = false;
    outcome = GPUM_STATUS_VALID;

    bool has_repeat = false;
    for (Recording* primary : primaries)
        has_repeat = add_execution(*primary, ScopeRecord::no_parent, visit) || has_repeat;
    for (Execution& execution : executions) {
        execution.first_word = word_count;
        add_ranges(execution.recording->timestamps, execution.is_readable);
        for (const SlotLane& lane : execution.recording->counters) add_ranges(lane, execution.is_readable);
    }
    return has_repeat;
}

bool Submission::lacks_only_optional_slots() const {
    size_t missing = 0;
    for (const SlotRange& range : ranges) {
        for (size_t slot = 1; range.is_readable && slot <= range.count; ++slot) {
            missing += size_t{words[range.first_word + (slot * range.words_per_slot) - 1] == 0};
        }
    }
    // With none missing, the words contradict the driver and cannot be trusted.
    return missing > 0 && missing <= optional_slots_;
}

} // namespace gpum
