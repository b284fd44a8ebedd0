// Sessions on a CUDA context, with the `nvidia.range` source.
#include "sources/nvidia/range_session.hpp"

#include "core/catalog/portable.hpp"
#include "sources/nvidia/counter_catalog.hpp"
#include "sources/nvidia/range_profiler.hpp"

namespace gpum::nvidia {
namespace {

constexpr uint32_t default_max_ranges = 1024;
constexpr uint32_t largest_max_ranges = 65'536;

// The ranges of one of a layout's passes.
class RangePool final : public HostPool {
public:
    RangePool(RangeProfiler& profiler, std::shared_ptr<RangeLayout> layout, uint32_t pass, uint32_t max_blocks)
        : HostPool({.values_per_slot = static_cast<uint32_t>(layout->storages.size()), .blocks_per_page = 1},
                   max_blocks),
          profiler_(profiler), layout_(std::move(layout)), pass_(pass) {}

    void begin(void* /*commands*/, Slot slot) override { profiler_.push(layout_, pass_, elements(slot)); }
    void end(void* /*commands*/, Slot /*slot*/) override { profiler_.pop(); }

private:
    RangeProfiler& profiler_;
    std::shared_ptr<RangeLayout> layout_;
    uint32_t pass_;
};

class RangeAdapter final : public CounterAdapter<ScopeAdapter> {
public:
    RangeAdapter(Chip chip, RangeProfiler& profiler, uint32_t max_blocks)
        : CounterAdapter(std::move(chip)), profiler_(profiler), max_blocks_(max_blocks) {}

    void claim(std::span<const Plan::Entry> entries) override { profiler_.claim(layout_for(entries)); }

    void add_queries(LaneBuilder& builder) override {
        const std::shared_ptr<RangeLayout> layout = layout_for(builder.wanted);
        const uint32_t pass = builder.pass % layout->config.passes();
        builder.add_lane(
            builder.pool({pass}, [&] { return std::make_shared<RangePool>(profiler_, layout, pass, max_blocks_); }),
            builder.wanted);
    }

private:
    // The same for every pass of a selection.
    std::shared_ptr<RangeLayout> layout_for(std::span<const Plan::Entry> entries) {
        std::vector<std::string> names;
        std::vector<gpum_storage> storages;
        for (const Plan::Entry& entry : entries) {
            names.push_back(entry.metric->request);
            storages.push_back(entry.metric->storage);
        }
        std::erase_if(layouts_, [](const auto& known) { return known.use_count() == 1; });
        for (const std::shared_ptr<RangeLayout>& known : layouts_) {
            if (known->config.metrics() == names && known->storages == storages) return known;
        }
        auto layout = std::make_shared<RangeLayout>(chip(), std::move(names), std::move(storages));
        if (layout->config.passes() == 0) fail(GPUM_ERROR_UNSUPPORTED, "CUPTI cannot collect those metrics together.");
        return layouts_.emplace_back(std::move(layout));
    }

    RangeProfiler& profiler_;
    uint32_t max_blocks_;
    std::vector<std::shared_ptr<RangeLayout>> layouts_;
};

// Its results are ready at once, because CUPTI waits for the work.
class RangeSubmission final : public Submission {
public:
    explicit RangeSubmission(RangeProfiler& profiler) : profiler_(profiler) {}

    void follow_work() noexcept override {
        uint64_t structure = 0;
        executions.front().recording->for_each_scope([&](uint32_t /*index*/, const ScopeRecord& scope) {
            structure = std::rotl(structure ^ (uint64_t{scope.name} << 32U | scope.parent), 29) * 0x9E3779B97F4A7C15U;
        });
        profiler_.end_pass(structure);
    }

    Progress poll() override { return profiler_.is_lost() ? Progress::lost : Progress::finished; }

private:
    RangeProfiler& profiler_;
};

class CudaBackend final : public UntimedBackend {
public:
    CudaBackend(std::shared_ptr<const Cupti> cupti, uint32_t max_blocks, Log& log)
        : cupti_(std::move(cupti)), context_(cupti_->current_context()), max_blocks_(max_blocks),
          profiler_(cupti_, context_, max_blocks * SlotBlock::size, log) {
        if (context_ != nullptr) return;
        fail(GPUM_ERROR_INVALID_OPERATION,
             "No CUDA context is current on this thread. Call cudaSetDevice or cuCtxSetCurrent first.");
    }
    ~CudaBackend() override { close(); }
    CudaBackend(const CudaBackend&) = delete;
    CudaBackend& operator=(const CudaBackend&) = delete;

    std::vector<SourceFactory> sources() override {
        const auto open = [this] {
            cupti::Result result{};
            Chip chip{cupti_, cupti::range_profiler, cupti_->chip_of(cupti_->current_device_index()),
                      cupti_->available_counters(cupti::GetContextCounters{.context = context_}, result)};
            return std::make_unique<RangeAdapter>(std::move(chip), profiler_, max_blocks_);
        };
        return {{{range_source_name, GPUM_SOURCE_VENDOR_QUERY}, open}};
    }

    std::unique_ptr<Submission> make_submission(uint32_t /*family*/) override {
        return std::make_unique<RangeSubmission>(profiler_);
    }
    void close() override {
        if (obstacle() == nullptr) profiler_.release();
    }
    const char* obstacle() override {
        return cupti_->current_context() == context_
                   ? nullptr
                   : "The session's CUDA context is not current on this thread. Make it current first.";
    }

private:
    const std::shared_ptr<const Cupti> cupti_;
    void* const context_;
    const uint32_t max_blocks_;
    RangeProfiler profiler_;
};

} // namespace

std::pair<std::shared_ptr<Session>, Recorder*> create_session(const std::shared_ptr<Context>& context,
                                                              const gpum_cuda_session_desc& desc) {
    if (desc.max_ranges > largest_max_ranges)
        fail(GPUM_ERROR_INVALID_PARAMETER, "`max_ranges` is above ", largest_max_ranges, ".");
    if (context->is_disabled(range_source_name))
        fail(GPUM_ERROR_UNSUPPORTED, "The source ", in_quotes(range_source_name), " is switched off.");
    auto cupti = std::make_shared<const Cupti>(Cupti::Use::with_driver);
    if (cupti->state.availability != GPUM_AVAILABLE) refuse_to_start(range_source_name, cupti->state);
    const uint32_t max_blocks =
        ((desc.max_ranges != 0 ? desc.max_ranges : default_max_ranges) + SlotBlock::size - 1) / SlotBlock::size;
    const auto session = std::make_shared<Session>(
        context, std::make_unique<CudaBackend>(std::move(cupti), max_blocks, context->log()),
        desc.metrics != nullptr ? desc.metrics : gpu_duration, desc.pass_mode, SessionLimits(0));
    return {session, &session->make_immediate_recorder({.counts = true, .runs_at_once = true})};
}

} // namespace gpum::nvidia
