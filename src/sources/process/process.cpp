#include "sources/process/process.hpp"

#include "core/platform/platform.hpp"
#include "core/session/query_plan.hpp"
#include "sources/shared/watched_process.hpp"

namespace gpum::process {
namespace {

enum MetricId : uint8_t { resident_memory, virtual_memory, resident_change, virtual_change, cpu_duration };

MetricSpec memory_metric(MetricId id, const std::string& key, const char* name, const char* symbol,
                         const char* description) {
    const bool is_change = id >= resident_change;
    return {.key = key,
            .portable_name = "process." + key,
            .name = name,
            .symbol = symbol,
            .description = description,
            .unit = "bytes",
            .id = id,
            .ordinal = id,
            .kind = GPUM_KIND_GENERIC,
            .storage = is_change ? GPUM_STORAGE_I64 : GPUM_STORAGE_U64,
            .aggregation = is_change ? GPUM_AGGREGATION_SUM : GPUM_AGGREGATION_LAST,
            .reach = GPUM_REACH_PROCESS,
            .direction = GPUM_DIRECTION_LOWER_IS_BETTER,
            .is_on_host = is_change};
}

class ClockPool final : public HostPool {
public:
    explicit ClockPool(uint32_t max_blocks) : HostPool(1, true, max_blocks) {}

    void begin(void* /*commands*/, Slot slot) override { *elements(slot) = now(); }
    void end(void* /*commands*/, Slot slot) override {
        uint64_t* const result = elements(slot);
        result[0] = now() - result[0];
        result[1] = 1;
    }

private:
    static uint64_t now() { return static_cast<uint64_t>(platform::monotonic_ns()); }
};

class MemoryPool final : public HostPool {
public:
    MemoryPool(std::vector<uint32_t> metrics, uint32_t max_blocks)
        : HostPool(static_cast<uint32_t>(metrics.size()), true, max_blocks), metrics_(std::move(metrics)) {}

    void begin(void* /*commands*/, Slot slot) override {
        uint64_t* const result = elements(slot);
        std::fill_n(result, metrics_.size(), 0);
        result[metrics_.size()] = 1;
        subtract_from_present(result);
    }
    void end(void* /*commands*/, Slot slot) override { subtract_from_present(elements(slot)); }

private:
    void subtract_from_present(uint64_t* result) const {
        const auto memory = platform::process_memory();
        for (const uint32_t metric : metrics_) {
            if (memory)
                *result = (metric == resident_change ? memory->resident_bytes : memory->virtual_bytes) - *result;
            ++result;
        }
        if (!memory) *result = 0;
    }

    std::vector<uint32_t> metrics_;
};

class ProcessAdapter final : public ScopeAdapter {
public:
    explicit ProcessAdapter(std::optional<WatchedProcess> other) : other_(std::move(other)) {}

    std::vector<GroupSpec> groups() override {
        return {
            {.name = "Process memory",
             .symbol = "memory",
             .metrics = {memory_metric(resident_memory, "resident_memory", "Resident memory", "VmRSS",
                                       "The part of the process's memory that is in RAM."),
                         memory_metric(virtual_memory, "virtual_memory", "Virtual memory", "VmSize",
                                       "The address space that the process has mapped."),
                         memory_metric(resident_change, "resident_memory_change", "Change in resident memory", "VmRSS",
                                       "How much resident memory the whole process gained while a scope was recorded."),
                         memory_metric(virtual_change, "virtual_memory_change", "Change in virtual memory", "VmSize",
                                       "How much address space the whole process gained while a scope was recorded.")}},
            {.name = "Host time",
             .symbol = "time",
             .metrics = {{.key = "cpu.duration",
                          .portable_name = "cpu.duration",
                          .name = "CPU duration",
                          .symbol = "CLOCK_MONOTONIC",
                          .description = "Time on the host from when a scope was begun until it was ended.",
                          .unit = "ns",
                          .id = cpu_duration,
                          .ordinal = cpu_duration,
                          .categories = GPUM_CATEGORY_TIMESTAMP,
                          .kind = GPUM_KIND_DURATION,
                          .direction = GPUM_DIRECTION_LOWER_IS_BETTER,
                          .is_on_host = true,
                          .is_elapsed_time = true}}}};
    }

    [[nodiscard]] PassRules pass_rules() const override { return {.nests = true}; }
    [[nodiscard]] bool measures_scopes(const Metric& metric) const override { return metric.is_on_host; }

    [[nodiscard]] bool measures_time(const Metric& metric) const override { return !metric.is_on_host; }

    Value read(const Metric& metric, const Instance* /*instance*/) override {
        if (metric.is_on_host) return Value::missing(GPUM_STATUS_UNSUPPORTED);
        const auto memory =
            other_ ? platform::process_memory((other_->folder() + "/statm").c_str()) : platform::process_memory();
        if (!memory || (other_ && !other_->is_running())) return Value::missing(GPUM_STATUS_NOT_COLLECTED);
        return Value::valid(metric.id == resident_memory ? memory->resident_bytes : memory->virtual_bytes);
    }

    // The clock's lane comes last, so that a scope's time leaves out its own reads of the memory.
    void add_queries(LaneBuilder& builder) override {
        const size_t clocks = builder.wanted.back().metric->ordinal == cpu_duration ? 1 : 0;
        if (const auto memory = builder.wanted.first(builder.wanted.size() - clocks); !memory.empty()) {
            const std::vector<uint32_t> metrics = ordinals_of(memory);
            builder.add_lane(
                builder.pool(metrics, [&] { return std::make_shared<MemoryPool>(metrics, builder.max_blocks); }),
                memory);
        }
        if (clocks == 0) return;
        builder.add_lane(builder.pool({cpu_duration}, [&] { return std::make_shared<ClockPool>(builder.max_blocks); }),
                         builder.wanted.last(1));
    }

private:
    std::optional<WatchedProcess> other_; // Empty for this process.
};

class ProcessProvider final : public Provider {
public:
    explicit ProcessProvider(SystemRoots roots) : roots_(std::move(roots)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {.name = "process",
                .description = "A process's memory, and host time per scope",
                .type = GPUM_SOURCE_TIME_BASED,
                .needs_gpu = false};
    }

    Probe probe(const Device* /*device*/) override {
        if (platform::process_memory()) return {};
        return {.availability = GPUM_UNAVAILABLE_UNSUPPORTED,
                .reason = "/proc/self/statm cannot be read.",
                .remedy = "Mount /proc in this container or chroot."};
    }

    std::unique_ptr<Adapter> open(const Target& target) override {
        return std::make_unique<ProcessAdapter>(
            target.process_id != 0 ? std::optional(WatchedProcess(roots_, target.process_id)) : std::nullopt);
    }

private:
    SystemRoots roots_;
};

} // namespace

std::unique_ptr<Provider> make_provider(const SystemRoots& roots) { return std::make_unique<ProcessProvider>(roots); }

} // namespace gpum::process
