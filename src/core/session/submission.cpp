#include "core/session/submission.hpp"

#include "core/base/error.hpp"

namespace gpum {
namespace {

// Joins neighbours, so that a recorder's blocks usually take one driver call.
void append_range(std::vector<SlotRange>& ranges, const SlotRange& next) {
    SlotRange* const last = ranges.empty() ? nullptr : &ranges.back();
    if (last != nullptr && last->pool == next.pool && last->execution == next.execution &&
        last->first.pool == next.first.pool && last->first.index + last->count == next.first.index &&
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
    // Its runs overwrite each other's queries.
    const bool is_overwritten = is_repeat && !recording.traits.has_no_queries;
    if (is_overwritten) executions[recording.last_execution].is_readable = false;
    std::atomic_ref(recording.last_visit).store(visit);
    recording.last_execution = static_cast<uint32_t>(executions.size());

    const uint32_t first_scope = scope_count;
    executions.push_back({&recording, first_scope, parent_scope, 0, !is_overwritten && !recording.is_unreadable});
    scope_count += recording.scope_count;
    has_reusable = has_reusable || recording.traits.is_reusable;

    bool has_repeat = is_overwritten;
    for (const Recording::Secondary& secondary : recording.secondaries) {
        const uint32_t parent =
            secondary.parent == ScopeRecord::no_parent ? parent_scope : first_scope + secondary.parent;
        has_repeat = add_execution(*secondary.recording, parent, visit) || has_repeat;
    }
    return has_repeat;
}

void Submission::add_ranges(const Execution& execution, const SlotLane& lane, bool is_reset, bool is_read) {
    SlotPool* const pool = lane.pool();
    for (const SlotBlock* block = lane.first_block(); block != nullptr; block = block->next) {
        const uint32_t stride = pool->words_per_slot();
        const Execution* const owner =
            pool->traits().is_reset_by_backend && !pool->traits().is_read_by_backend ? &execution : nullptr;
        const SlotRange whole{block->first, block->used, stride, pool, word_count, owner};
        std::vector<SlotRange>& ranges = pool->traits().is_read_by_backend ? reads : own_reads;
        if (is_reset && pool->traits().is_reset_by_backend) append_range(resets, whole);
        if (is_read && block->unread.none()) {
            append_range(ranges, whole);
        } else if (is_read) {
            for (uint32_t i = 0; i < block->used; ++i) {
                if (block->unread[i]) continue;
                append_range(
                    ranges,
                    {{block->first.pool, block->first.index + i}, 1, stride, pool, word_count + (size_t{i} * stride)});
            }
        }
        word_count += size_t{block->used} * stride;
    }
}

bool Submission::lay_out(std::span<Recording* const> primaries, uint64_t visit) {
    executions.clear();
    parts.clear();
    resets.clear();
    reads.clear();
    own_reads.clear();
    words = {};
    word_count = optional_slots = own_reads_done_ = 0;
    scope_count = read_attempts = 0;
    has_reusable = has_sent_resets = is_committed = has_run = false;
    outcome = time_outcome = GPUM_STATUS_VALID;

    bool has_repeat = false;
    for (Recording* primary : primaries)
        has_repeat = add_execution(*primary, ScopeRecord::no_parent, visit) || has_repeat;
    return has_repeat;
}

void Submission::lay_out_slots(uint32_t pass) {
    // One index goes to the whole submit, and must be legal for each of its pools.
    uint32_t passes = UINT32_MAX;
    for (const Execution& execution : executions) {
        for (const SlotLane& lane : execution.recording->lanes) {
            if (lane.pool()->traits().passes != 0) passes = std::min(passes, lane.pool()->traits().passes);
        }
    }
    is_in_replay_ = pass != GPUM_NO_INDEX;
    counter_pass = is_in_replay_ && passes != UINT32_MAX ? pass % passes : 0;

    for (Execution& execution : executions) {
        const Recording& recording = *execution.recording;
        execution.first_word = word_count;
        if (execution.is_readable) optional_slots += recording.optional_slots;
        add_ranges(execution, recording.timestamps, true, execution.is_readable);
        for (size_t i = 0; i < recording.lanes.size(); ++i) {
            const uint32_t needed = recording.lanes[i].pool()->traits().passes;
            // A reset clears every pass.
            const bool continues = needed > 1 && counter_pass != 0 && recording.passes_run == counter_pass;
            const bool is_last = needed <= 1 || counter_pass + 1 == needed;
            if (!is_last) execution.unfinished_lanes |= lane_bit(i);
            if (is_last && needed > 1 && !continues) execution.spoiled_lanes |= lane_bit(i);
            add_ranges(execution, recording.lanes[i], !continues,
                       execution.is_readable && (needed <= 1 || (is_last && continues)));
        }
    }
}

void Submission::count_pass() {
    for (const Execution& execution : executions) {
        uint32_t& run = execution.recording->passes_run;
        run = is_in_replay_ && (counter_pass == 0 || run == counter_pass) ? counter_pass + 1 : 0;
    }
}

void Submission::use_host_words() {
    if (!words.empty()) return;
    if (host_words_.size() < word_count) host_words_.resize(word_count);
    words = {host_words_.data(), word_count};
    std::ranges::fill(words, 0);
}

Readout Submission::read_own() {
    for (Execution& execution : executions) {
        if (!execution.recording->traits.is_reusable) continue;
        if (std::atomic_ref(execution.recording->last_visit).load() != serial)
            execution.overtaken_lanes = execution.recording->plan->single_view;
    }
    Readout readout = Readout::complete;
    for (size_t i = own_reads_done_; i < own_reads.size(); ++i) {
        const SlotRange& range = own_reads[i];
        if (range.execution != nullptr && range.execution->overtaken_lanes != 0) continue;
        const Readout result = range.pool->read(range.first, range.count, &words[range.first_word]);
        if (result == Readout::lost) return result;
        // One that failed has left its slots unwritten, which costs only their values.
        if (result == Readout::pending) readout = result;
        if (readout == Readout::complete) own_reads_done_ = i + 1;
    }
    return readout;
}

Readout Submission::read() {
    use_host_words();
    return read_own();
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
