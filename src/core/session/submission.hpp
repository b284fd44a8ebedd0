#pragma once

#include "core/session/recording.hpp"

namespace gpum {

struct Frame;

// One run of a recording within a submit. Primaries come in order, each followed by its secondaries.
struct Execution {
    Recording* recording = nullptr;
    uint32_t first_scope = 0; // Scopes are numbered across the submit.
    // For a secondary, the scope that it ran in, if any.
    uint32_t parent_scope = ScopeRecord::no_parent;
    size_t first_word = 0; // Its timestamp results, then those of each lane.
    bool is_readable = true;
    Lanes unfinished_lanes = 0; // Their results need further passes.
    Lanes spoiled_lanes = 0;    // They missed a pass.
    Lanes overtaken_lanes = 0;  // A later submit may have reset them before they were read.
};

struct SlotRange {
    Slot first;
    uint32_t count = 0;
    uint32_t words_per_slot = 0;
    SlotPool* pool = nullptr;
    size_t first_word = 0;                // Where their results go.
    const Execution* execution = nullptr; // Set if its next run could reset them before they are read.
};

// One submit, from when it is prepared until its rows are made. Backends add the means to finish and read it.
class Submission {
public:
    enum class Progress : uint8_t {
        running,
        finished,
        unknown, // It has no completion signal, so only a later submit's can tell.
        lost,
    };

    virtual ~Submission() = default;

    // Neither waits. `read` follows `poll` saying finished, and fills `words`.
    virtual Progress poll() = 0;
    virtual Readout read();
    // For an immediate recorder: the work so far is this submit's.
    virtual void follow_work() noexcept {}

    // Lists the executions of these primaries. `visit` is new each time. Returns whether a secondary ran
    // more than once, in which case it cannot be read.
    bool lay_out(std::span<Recording* const> primaries, uint64_t visit);
    // `pass` is that of a replay, or GPUM_NO_INDEX.
    void lay_out_slots(uint32_t pass);
    // Once it has run.
    void count_pass();

    [[nodiscard]] size_t unavailable_slots() const;

    // A hidden scope that is a part of a reserved scope in this submit.
    struct Part {
        uint32_t scope;
        uint32_t reserved;
    };

    std::vector<Execution> executions;
    std::vector<Part> parts;          // In order of scope.
    std::vector<SlotRange> resets;    // Before the work.
    std::vector<SlotRange> reads;     // After it, by the backend.
    std::vector<SlotRange> own_reads; // By their pools.
    uint32_t counter_pass = 0;        // For pools whose pass is picked at submit.
    size_t word_count = 0;
    size_t optional_slots = 0; // Of those that are read, how many a driver need not write.
    uint32_t scope_count = 0;
    bool has_reusable = false;
    std::span<uint64_t> words;

    uint32_t queue = 0;
    uint32_t thread_id = 0; // That submitted it.
    uint64_t serial = 0;
    uint64_t number = 0; // Among the submits that ran.
    Frame* frame = nullptr;
    std::array<uint32_t, 4> first_indices{};
    bool has_sent_resets = false; // Ahead of the application's own submit.
    bool is_committed = false;
    bool has_run = false; // False if the application's own submit failed.

    // The collector's.
    HostWindow window;
    int64_t first_read_ns = 0;
    uint32_t read_attempts = 0;
    gpum_status outcome = GPUM_STATUS_VALID;      // Of every value, unless valid.
    gpum_status time_outcome = GPUM_STATUS_VALID; // The same, of the GPU's times.

protected:
    // Points `words` at memory on the host, cleared for the first attempt.
    void use_host_words();
    Readout read_own();

private:
    bool add_execution(Recording& recording, uint32_t parent_scope, uint64_t visit);
    void add_ranges(const Execution& execution, const SlotLane& lane, bool is_reset, bool is_read);

    std::vector<uint64_t> host_words_;
    size_t own_reads_done_ = 0;
    bool is_in_replay_ = false;
};

// With no fence to ask, the work has finished when its results can be read.
class PolledSubmission final : public Submission {
public:
    Progress poll() override {
        const Readout readout = read();
        if (readout == Readout::lost) return Progress::lost;
        return readout == Readout::pending ? Progress::running : Progress::finished;
    }
};

} // namespace gpum
