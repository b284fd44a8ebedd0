// Sessions with no graphics API. Their timestamps, if they have any, are a user's.
#include "core/catalog/portable.hpp"
#include "sources/custom/custom.hpp"

namespace gpum::custom {
namespace {

class TimestampPool final : public NumberedPool {
public:
    explicit TimestampPool(std::shared_ptr<UserSource> source) : NumberedPool(std::move(source), {}) {}

    Readout read(Slot first, uint32_t count, uint64_t* words) override {
        std::array<uint64_t, SlotBlock::size> ticks{};
        ticks.fill(GPUM_NO_VALUE);
        const Readout readout =
            readout_of(source_->desc.read_timestamps(source_->desc.user_data, number_of(first), count, ticks.data()));
        for (uint32_t i = 0; i < count && readout == Readout::complete; ++i) {
            *words++ = ticks[i];
            *words++ = ticks[i] != GPUM_NO_VALUE ? 1 : 0;
        }
        return readout;
    }
};

class PlainBackend final : public Backend {
public:
    explicit PlainBackend(std::shared_ptr<UserSource> clock) : clock_(std::move(clock)) {
        if (clock_) timestamps_.emplace(clock_);
    }

    std::vector<SourceFactory> sources() override {
        return clock_ ? std::vector{factory_for(clock_)} : std::vector<SourceFactory>();
    }

    void write_timestamp(void* commands, Slot slot, uint32_t /*views*/) override {
        clock_->desc.write_timestamp(clock_->desc.user_data, commands, NumberedPool::number_of(slot));
    }

    void add_timestamps(const RecorderTraits& /*traits*/, QueryPlan& plan) override {
        plan.timestamps = timestamps_ ? &*timestamps_ : nullptr;
    }
    std::unique_ptr<Submission> make_submission(uint32_t /*family*/) override {
        return std::make_unique<PolledSubmission>();
    }
    void close() override { timestamps_.reset(); }

    std::optional<Calibration> read_clocks() override {
        if (!clock_ || clock_->desc.read_clock == nullptr) return std::nullopt;
        return calibrate_around([this](uint64_t& ticks) {
            return clock_->desc.read_clock(clock_->desc.user_data, &ticks) == GPUM_SUCCESS;
        });
    }

    [[nodiscard]] PlainRecorders plain_recorders() const override { return PlainRecorders::any; }
    [[nodiscard]] ClockSpec clock() const override {
        return clock_ ? ClockSpec{clock_->desc.timestamp_bits, clock_->desc.timestamp_period_ns} : ClockSpec{};
    }
    [[nodiscard]] uint32_t slot_count() const override { return timestamps_ ? timestamps_->slot_count() : 0; }

private:
    const std::shared_ptr<UserSource> clock_;
    std::optional<TimestampPool> timestamps_;
};

std::shared_ptr<UserSource> find_clock(Context& context, const char* name) {
    const auto lock = context.lock_catalogs();
    const auto clock_of = [](Provider& provider) {
        const std::shared_ptr<UserSource> source = source_of(provider);
        return source && source->desc.write_timestamp != nullptr ? source : nullptr;
    };
    if (name != nullptr) {
        Provider& provider = context.provider_named(name);
        if (auto clock = clock_of(provider)) {
            if (context.is_disabled(clock->name)) refuse_to_start(name, context.probe(provider, {}));
            return clock;
        }
        fail(GPUM_ERROR_INVALID_PARAMETER, "`clock_source` is ", in_quotes(name),
             ", which is not a source of yours with timestamps.");
    }
    for (Provider* provider : context.listed_providers()) {
        if (auto clock = clock_of(*provider); clock && !context.is_disabled(clock->name)) return clock;
    }
    return nullptr;
}

void require_plain(const Session& session) {
    if (session.backend().plain_recorders() != Backend::PlainRecorders::none) return;
    fail(GPUM_ERROR_INVALID_PARAMETER, "The session belongs to a graphics API. Use that API's calls.");
}

} // namespace

std::shared_ptr<Session> create_session(const std::shared_ptr<Context>& context, const gpum_session_desc& desc) {
    const SessionLimits limits(desc.max_scopes);
    std::shared_ptr<UserSource> clock = find_clock(*context, desc.clock_source);
    const char* const default_metrics = clock ? gpu_duration : "cpu.duration";
    return std::make_shared<Session>(context, std::make_unique<PlainBackend>(std::move(clock)),
                                     desc.metrics != nullptr ? desc.metrics : default_metrics, desc.pass_mode, limits);
}

Recorder& begin_recorder(Session& session, void* commands) {
    require_plain(session);
    if (commands == nullptr && session.backend().plain_recorders() == Backend::PlainRecorders::with_commands)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`commands` is null. This session's recorders need a command list.");
    return session.begin_recorder({.commands = commands, .counts = true, .runs_at_once = true});
}

void submit(Session& session, std::span<Recording* const> recordings, uint64_t frame, const char* queue) {
    require_plain(session);
    // An interned name stands in for the queue's handle.
    const Name& name = session.context()->names()->intern(queue != nullptr ? queue : "queue");
    if (recordings.empty()) return;
    session.name_queue(&name, 0, name.bytes.c_str());
    session.commit(session.prepare(&name, recordings, frame), true);
}

} // namespace gpum::custom
