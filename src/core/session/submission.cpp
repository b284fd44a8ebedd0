#include "core/session/submission.hpp"

#include "core/base/error.hpp"

namespace gpum {
namespace {

// Joins neighbours, so that a recorder's blocks usually take one driver call.
void append_range(std::vector<SlotRange>& ranges, const SlotRange& next) {
    SlotRange* const last = ranges.empty() ? nullptr : &ranges.back();
    if (last != nullptr && last->first.pool == next.first.pool && last->first.index + last->count == next.first.index &&
        last->first_word + (size_t{last->count} * last->words_per_slot) == next.first_word) {
        last->count += next.count;
    } else {
        ranges.push_back(next);
    }
}

} // namespace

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
    for (const SlotBlock* block = lane.first_block(); block != nullptr; block = block->next) {
        const uint32_t stride = lane.pool()->words_per_slot();
        append_range(resets, {block->first, block->used, stride, word_count});
        if (is_readable && block->unread.none()) {
            append_range(reads, {block->first, block->used, stride, word_count});
        } else if (is_readable) {
            for (uint32_t i = 0; i < block->used; ++i) {
                if (block->unread[i]) continue;
                append_range(
                    reads, {{block->first.pool, block->first.index + i}, 1, stride, word_count + (size_t{i} * stride)});
            }
        }
        word_count += size_t{block->used} * stride;
    }
}

bool Submission::lay_out(std::span<Recording* const> primaries, uint64_t visit) {
    executions.clear();
    resets.clear();
    reads.clear();
    words = {};
    word_count = optional_slots = 0;
    scope_count = read_attempts = 0;
    has_reusable = has_sent_resets = is_committed = has_run = false;
    outcome = GPUM_STATUS_VALID;

    bool has_repeat = false;
    for (Recording* primary : primaries)
        has_repeat = add_execution(*primary, ScopeRecord::no_parent, visit) || has_repeat;
    for (Execution& execution : executions) {
        execution.first_word = word_count;
        if (execution.is_readable) optional_slots += execution.recording->optional_slots;
        add_ranges(execution.recording->timestamps, execution.is_readable);
        for (const SlotLane& lane : execution.recording->counters) add_ranges(lane, execution.is_readable);
    }
    return has_repeat;
}

size_t Submission::unavailable_slots() const {
    size_t count = 0;
    for (const SlotRange& range : reads) {
        for (size_t slot = 1; slot <= range.count; ++slot) {
            count += size_t{words[range.first_word + (slot * range.words_per_slot) - 1] == 0};
        }
    }
    return count;
}

} // namespace gpum
