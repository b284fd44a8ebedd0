#include "contenders.hpp"

#include "doubles/null_session.hpp"
#include "scopes.hpp"

namespace {

class Bare final : public Contender {
public:
    explicit Bare(const Workload& workload) : workload_(workload) {}

    void record(size_t /*thread*/) override {
        workload_.replay([](uint32_t site, size_t depth) { asm volatile(""
                                                                        :
                                                                        : "r"(site), "r"(depth)); },
                         [](size_t depth) {
                             asm volatile("" : : "r"(depth));
                         });
    }
    size_t collect(size_t threads) override { return threads * workload_.scopes; }

private:
    const Workload& workload_;
};

class Floor final : public Contender {
public:
    explicit Floor(const Workload& workload) : workload_(workload), results_(4 * max_threads * workload.scopes) {}

    void record(size_t /*thread*/) override {
        uint32_t slot = 0;
        workload_.replay([&](uint32_t, size_t) { write_(nullptr, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool_, slot++); },
                         [&](size_t) {
                             write_(nullptr, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_, slot++);
                             asm volatile("");
                         });
    }

    size_t collect(size_t threads) override {
        const auto slots = static_cast<uint32_t>(2 * threads * workload_.scopes);
        read_(nullptr, pool_, 0, slots, results_.size() * sizeof(uint64_t), results_.data(), 2 * sizeof(uint64_t), 0);
        size_t timed = 0;
        for (size_t word = 0; word < size_t{2} * slots; word += 4) timed += size_t{results_[word + 2] > results_[word]};
        return timed;
    }

private:
    const Workload& workload_;
    VkQueryPool pool_ = null_driver::handle<VkQueryPool>();
    PFN_vkCmdWriteTimestamp write_ = null_driver::function<PFN_vkCmdWriteTimestamp>("vkCmdWriteTimestamp");
    PFN_vkGetQueryPoolResults read_ = null_driver::function<PFN_vkGetQueryPoolResults>("vkGetQueryPoolResults");
    std::vector<uint64_t> results_;
};

class Gpumetrics final : public Contender {
public:
    Gpumetrics(const Workload& workload, Interface interface)
        : flags_(interface == Interface::c_counting ? GPUM_VK_RECORDER_COUNT : 0),
          fixture_(null_driver::session_desc(Scopes::selection_for(interface))),
          scopes_(workload, interface, fixture_.context) {}

    void record(size_t thread) override {
        const gpum_recorder recorder = fixture_.begin(thread, flags_);
        scopes_.record(recorder);
        gpumetrics::check(gpum_recorder_end(recorder));
        recorders_[thread] = recorder;
    }

    size_t collect(size_t threads) override {
        gpumetrics::check(fixture_.submit({recorders_.data(), threads}, frame_));
        fixture_.session.end_frame(frame_++);
        return scopes_.read(fixture_.reader);
    }

private:
    const uint32_t flags_;
    NullSession fixture_;
    Scopes scopes_;
    std::array<gpum_recorder, max_threads> recorders_{};
    uint64_t frame_ = 0;
};

} // namespace

std::unique_ptr<Contender> make_bare(const Workload& workload) { return std::make_unique<Bare>(workload); }

std::unique_ptr<Contender> make_floor(const Workload& workload) { return std::make_unique<Floor>(workload); }

std::unique_ptr<Contender> make_gpumetrics(const Workload& workload, Interface interface) {
    return std::make_unique<Gpumetrics>(workload, interface);
}
