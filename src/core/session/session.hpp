#pragma once

#include "core/base/brief_mutex.hpp"
#include "core/base/recycler.hpp"
#include "core/context.hpp"
#include "core/results/replay.hpp"
#include "core/session/collector.hpp"
#include "core/session/program.hpp"
#include "core/session/recorder.hpp"

namespace gpum {

struct SessionLimits {
    static constexpr uint32_t default_max_scopes = 1U << 20U;
    static constexpr uint32_t largest_max_scopes = 1U << 23U;
    static constexpr size_t max_submits_in_flight = 4096;
    static constexpr size_t max_open_frames = 1024;
    static constexpr size_t max_queues = 1024;

    explicit SessionLimits(uint32_t max_scopes);

    uint32_t scope_blocks;
    uint32_t slot_blocks; // Of each kind of query.
};

// Hidden scopes, and for each the reserved scope that it is a part of in one submit.
struct LateParts {
    std::span<const gpum_scope> parts;
    std::span<const gpum_scope> wholes;
};

// Follows recorders, submits and frames on one device from when they begin until their rows are published.
// Thread-safe. No lock is held while the application's work is submitted, so a poll never waits for a driver.
class Session final : public Producer {
public:
    Session(std::shared_ptr<Context> context, std::unique_ptr<Backend> backend, const char* metrics,
            gpum_pass_mode mode, SessionLimits limits);

    [[nodiscard]] Backend& backend() const { return *backend_; }
    [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }

    void select(std::string_view metrics);
    std::shared_ptr<const Plan> plan();
    void begin_pass(uint64_t frame_number, uint32_t pass);
    gpum_result end_pass(uint64_t timeout_ns);
    void set_paused(bool paused);
    uint64_t reserve_scope(uint64_t parent_id, const char* name);
    void name_queue(const void* handle, uint32_t family, const char* name);
    void add_reader(const std::shared_ptr<Reader>& reader) override { collector_.publisher().add_reader(reader); }

    // The caller holds the recorder until it releases it.
    Recorder& begin_recorder(const RecorderTraits& traits);
    void release(Recording& recording);
    // The session's one recorder, which it submits itself at the end of each frame.
    Recorder& make_immediate_recorder(const RecorderTraits& traits);
    // Fails for that recorder.
    void require_deferred(const Recorder& recorder) const;
    // `primary` holds `secondary` from now on.
    void add_secondary(Recorder& primary, Recorder& secondary);

    // The backend resets and submits in between. A frame of 0 means the next that is open.
    Submission& prepare(const void* queue_handle, std::span<Recording* const> primaries, uint64_t frame_number,
                        LateParts late = {});
    void commit(Submission& submission, bool has_run);

    void end_frame(uint64_t frame_number);
    void report_device_lost() { device_lost_.store(true); }
    [[nodiscard]] bool is_device_lost() const { return device_lost_.load(); }

    State pump() override;
    // Whether everything submitted so far was published in time.
    bool wait(uint64_t timeout_ns);
    void close(uint64_t timeout_ns);
    gpum_session_info info();

private:
    struct Queue {
        const void* handle = nullptr;
        uint32_t family = 0;
        const char* name = "";
        std::vector<Submission*> in_flight;
        Recycler<Submission> submissions;
    };

    // A replay, from its first pass until it is published.
    struct Replay {
        std::shared_ptr<Program> program;
        ReplayMerger merger;
        Frame frame; // Of the latest pass.
        bool takes_submits = false;
        bool is_in_pass = false; // Until its rows are merged.
    };

    static void wake(Recorder& idle);
    void start(Recorder& recorder, std::unique_lock<BriefMutex>& lock);
    // Gives what was wrong with the recording, if anything.
    std::string submit_immediate(uint64_t frame_number);
    void check_pass(uint64_t frame_number, uint32_t pass);
    bool drain(uint64_t timeout_ns);

    // These need `mutex_`.
    void require_open() const;
    Recorder& take_recorder();
    void check_is_open(uint64_t frame_number, gpum_result code) const;
    Frame& frame_for_submit(uint64_t number);
    [[nodiscard]] bool is_in_pass() const { return replay_ && replay_->takes_submits; }
    uint32_t queue_index(const void* handle, uint32_t family);
    void check_primaries(std::span<Recording* const> primaries) const;
    void check_executions(const Submission& submission, uint32_t queue) const;
    void assign_parts(Submission& submission, LateParts late) const;
    Frame& frame_numbered(uint64_t number);
    void release_locked(Recording& recording);
    void retire(Submission& submission);
    [[nodiscard]] bool has_ended(const Frame& frame) const {
        return last_ended_frame_ && frame.number <= *last_ended_frame_;
    }

    // These need `collect_mutex_`.
    void collect();
    void list_candidates();
    bool find_finished();
    void write_finished();
    void abandon_submits();
    void complete_frames();
    void publish_replay();

    const std::shared_ptr<Context> context_;
    const std::unique_ptr<Backend> backend_;
    const gpum_pass_mode mode_;
    const uint32_t slot_blocks_;
    RecorderSupplies supplies_;
    Recorder* immediate_ = nullptr;
    std::atomic<bool> has_skipped_lane_{false}; // In this frame, so its pass is taken again.
    std::atomic<bool> device_lost_{false};
    std::atomic<bool> may_have_rows_{false}; // Set and cleared under `mutex_`. It spares an idle poll the locks.
    std::atomic<State> published_state_{State::running};

    std::mutex select_mutex_;
    SessionCatalog catalog_;

    // Taken before `mutex_`.
    std::mutex collect_mutex_;
    Collector collector_;
    std::vector<Submission*> candidates_;
    std::vector<Submission*> finished_;
    bool has_warned_of_drops_ = false;

    mutable BriefMutex mutex_;
    std::shared_ptr<Program> program_;
    uint32_t pass_ = 0;                                    // While passes rotate.
    std::unique_ptr<Replay> replay_;                       // Replaced, and merged into, under both locks.
    std::shared_ptr<const Selection> immediate_selection_; // What the immediate recorder began its frame with.
    uint32_t immediate_pass_ = 0;
    std::vector<const char*> advice_given_;
    Recycler<Recorder> recorders_;
    std::deque<Queue> queues_;
    Recycler<Frame> spare_frames_;
    std::vector<Frame*> frames_; // In order of number.
    Frame no_frame_{.number = GPUM_NO_FRAME};
    std::optional<uint64_t> last_ended_frame_;
    uint64_t next_serial_ = 1;
    uint64_t submits_run_ = 0;
    uint64_t dropped_scopes_ = 0;
    size_t submits_in_flight_ = 0;
    bool is_paused_ = false;
    bool is_closed_ = false;
};

} // namespace gpum
