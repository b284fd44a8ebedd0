// Sessions on a Level Zero device, whose recorders are command lists.
#include "sources/intel/ze_session.hpp"

#include "core/catalog/portable.hpp"
#include "sources/intel/queries.hpp"
#include "sources/intel/ze_loader.hpp"

#include <deque>
#include <utility>

namespace gpum::intel {
namespace {

struct Place {
    std::shared_ptr<const ZeLoader> loader;
    ze::Handle context = nullptr;
    ze::Handle device = nullptr;
};

// A query, and the event that says when it has ended.
struct Query {
    enum class State : uint8_t { unused, begun, ended, failed };

    ze::Handle query = nullptr;
    ze::Handle event = nullptr;
    State state = State::unused;
};

class Page {
public:
    explicit Page(const ze::Functions& call) : call_(call) {}
    ~Page() {
        for (const Query& slot : slots) {
            if (slot.query != nullptr) call_.zetMetricQueryDestroy(slot.query);
            if (slot.event != nullptr) call_.zeEventDestroy(slot.event);
        }
        if (queries_ != nullptr) call_.zetMetricQueryPoolDestroy(queries_);
        if (events_ != nullptr) call_.zeEventPoolDestroy(events_);
    }
    Page(const Page&) = delete;
    Page& operator=(const Page&) = delete;

    bool create(Place place, ze::Handle group, uint32_t count) {
        const auto succeeds = [](ze::Result result) { return result == ze::Result::success; };
        const ze::QueryPoolDesc queries{.count = count};
        const ze::EventPoolDesc events{.count = count};
        slots.resize(count);
        bool is_whole =
            succeeds(call_.zetMetricQueryPoolCreate(place.context, place.device, group, &queries, &queries_)) &&
            succeeds(call_.zeEventPoolCreate(place.context, &events, 1, &place.device, &events_));
        for (uint32_t i = 0; i < count && is_whole; ++i) {
            const ze::EventDesc event{.index = i};
            is_whole = succeeds(call_.zetMetricQueryCreate(queries_, i, &slots[i].query)) &&
                       succeeds(call_.zeEventCreate(events_, &event, &slots[i].event));
        }
        return is_whole;
    }

    std::vector<Query> slots;

private:
    const ze::Functions& call_;
    ze::Handle queries_ = nullptr;
    ze::Handle events_ = nullptr;
};

class QueryPool final : public SlotPool {
public:
    QueryPool(Place place, PassDecoder decoder, uint32_t max_blocks)
        : SlotPool({.values_per_slot = decoder.value_count(), .blocks_per_page = 1}, max_blocks),
          place_(std::move(place)), call_(place_.loader->call), decoder_(std::move(decoder)) {}

    bool try_enter() override { return decoder_.try_enter(); }
    void leave() noexcept override { decoder_.leave(); }

    // A list may run its kernels side by side, so a barrier keeps each on its own side of the query's ends.
    void begin(void* list, Slot slot) override {
        Query& query = *query_at(slot);
        const bool is_clean =
            query.state == Query::State::unused || (call_.zeEventHostReset(query.event) == ze::Result::success &&
                                                    call_.zetMetricQueryReset(query.query) == ze::Result::success);
        const bool has_begun = is_clean && add_barrier(list) &&
                               call_.zetCommandListAppendMetricQueryBegin(list, query.query) == ze::Result::success;
        query.state = has_begun ? Query::State::begun : Query::State::failed;
    }

    void end(void* list, Slot slot) override {
        Query& query = *query_at(slot);
        if (query.state != Query::State::begun) return;
        add_barrier(list);
        const auto append = [&](ze::Handle* waits) {
            return call_.zetCommandListAppendMetricQueryEnd(list, query.query, query.event, 0, waits);
        };
        ze::Result result = append(nullptr);
        // The list of waits must be null, but the validation layer of loader 1.8 refuses one that is.
        if (result == ze::Result::invalid_null_pointer) result = append(&query.event);
        query.state = result == ze::Result::success ? Query::State::ended : Query::State::failed;
    }

    Readout read(Slot first, uint32_t count, uint64_t* words) override {
        for (const Query& query : std::span(query_at(first), count)) {
            uint64_t* const values = std::exchange(words, words + words_per_slot());
            uint64_t& written = values[traits().values_per_slot];
            if (written != 0) continue;
            const ze::Result result = query.state == Query::State::ended ? fetch(query) : ze::Result::unknown;
            if (result == ze::Result::not_ready) return Readout::pending;
            if (result == ze::Result::device_lost) return Readout::lost;
            written = written_with(result == ze::Result::success ? decoder_.decode(report_, values)
                                                                 : gpum_status{GPUM_STATUS_DROPPED});
        }
        return Readout::complete;
    }

private:
    static Query* query_at(Slot slot) { return reinterpret_cast<Query*>(slot.pool) + slot.index; }

    bool add_barrier(void* list) const {
        return call_.zeCommandListAppendBarrier(list, nullptr, 0, nullptr) == ze::Result::success;
    }

    ze::Result fetch(const Query& query) {
        size_t bytes = 0;
        ze::Result result = call_.zeEventQueryStatus(query.event);
        if (result == ze::Result::success) result = call_.zetMetricQueryGetData(query.query, &bytes, nullptr);
        report_.resize(bytes);
        if (result == ze::Result::success) result = call_.zetMetricQueryGetData(query.query, &bytes, report_.data());
        report_.resize(std::min(bytes, report_.size()));
        return result;
    }

    uint64_t create_page(uint32_t slots) override {
        Page& page = pages_.emplace_back(call_);
        if (page.create(place_, decoder_.set().handle, slots)) return reinterpret_cast<uintptr_t>(page.slots.data());
        pages_.pop_back();
        return 0;
    }

    const Place place_;
    const ze::Functions& call_;
    PassDecoder decoder_;
    std::deque<Page> pages_;
    std::vector<std::byte> report_;
};

class ListCollector final : public ReportCollector {
public:
    ListCollector(std::shared_ptr<Context> context, std::shared_ptr<Unit> unit, Place place)
        : ReportCollector(std::move(context), std::move(unit),
                          {.use = use::level_zero, .longest_query_ns = UINT64_MAX, .context = place.context}),
          place_(std::move(place)) {}

private:
    std::shared_ptr<SlotPool> make_pool(PassDecoder decoder, const LaneBuilder& builder) override {
        return std::make_shared<QueryPool>(place_, std::move(decoder), builder.max_blocks);
    }

    const Place place_;
};

class ZeBackend final : public UntimedBackend {
public:
    ZeBackend(std::unique_ptr<ListCollector> collector, Device device)
        : collector_(std::move(collector)), device_(std::move(device)) {}

    [[nodiscard]] Device identity() const override { return device_; }

    std::vector<SourceFactory> sources() override {
        return {{{ze_name, GPUM_SOURCE_VENDOR_QUERY}, [this] { return collector_->make_adapter(); }}};
    }
    std::unique_ptr<Submission> make_submission(uint32_t /*family*/) override {
        return std::make_unique<PolledSubmission>();
    }
    void close() override { collector_.reset(); }
    [[nodiscard]] PlainRecorders plain_recorders() const override { return PlainRecorders::with_commands; }

private:
    std::unique_ptr<ListCollector> collector_;
    const Device device_;
};

} // namespace

std::shared_ptr<Session> create_ze_session(const std::shared_ptr<Context>& context, const gpum_ze_session_desc& desc) {
    const SessionLimits limits(desc.max_scopes);
    if (context->is_disabled(ze_name))
        fail(GPUM_ERROR_UNSUPPORTED, "The source ", in_quotes(ze_name), " is switched off.");
    const auto loader = std::make_shared<const ZeLoader>(true);
    Probe state = loader->state;
    if (state.availability != GPUM_AVAILABLE) refuse_to_start(ze_name, state);
    const auto gpu = std::ranges::find(loader->gpus, desc.device, &ZeLoader::Gpu::handle);
    if (gpu == loader->gpus.end())
        fail(GPUM_ERROR_INVALID_PARAMETER, "`device` is not one of Level Zero's Intel GPUs.");
    std::shared_ptr<Unit> unit = open_ze_unit(loader, *gpu, state);
    if (!unit) refuse_to_start(ze_name, state);
    auto collector =
        std::make_unique<ListCollector>(context, std::move(unit), Place{loader, desc.context, desc.device});
    return std::make_shared<Session>(context, std::make_unique<ZeBackend>(std::move(collector), gpu->device),
                                     desc.metrics != nullptr ? desc.metrics : gpu_duration, desc.pass_mode, limits);
}

} // namespace gpum::intel
