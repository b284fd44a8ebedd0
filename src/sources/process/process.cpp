#include "sources/process/process.hpp"

#include "core/platform/platform.hpp"

namespace gpum::process {
namespace {

enum MetricId : uint8_t { resident_memory, virtual_memory };

MetricSpec memory_metric(MetricId id, const std::string& key, const char* name, const char* symbol,
                         const char* description) {
    return {.key = key,
            .portable_name = "process." + key,
            .name = name,
            .symbol = symbol,
            .description = description,
            .unit = "bytes",
            .id = id,
            .kind = GPUM_KIND_GENERIC,
            .aggregation = GPUM_AGGREGATION_LAST,
            .reach = GPUM_REACH_PROCESS,
            .direction = GPUM_DIRECTION_LOWER_IS_BETTER};
}

class ProcessAdapter final : public Adapter {
public:
    std::vector<GroupSpec> groups() override {
        return {{.name = "Process memory",
                 .symbol = "memory",
                 .metrics = {memory_metric(resident_memory, "resident_memory", "Resident memory", "VmRSS",
                                           "The part of this process's memory that is in RAM."),
                             memory_metric(virtual_memory, "virtual_memory", "Virtual memory", "VmSize",
                                           "The address space that this process has mapped.")}}};
    }

    Value read(const Metric& metric, const Instance* /*instance*/) override {
        const auto memory = platform::process_memory();
        if (!memory) return Value::missing(GPUM_STATUS_DROPPED);
        return Value::valid(metric.id == resident_memory ? memory->resident_bytes : memory->virtual_bytes);
    }
};

class ProcessProvider final : public Provider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return {.name = "process",
                .description = "This process's memory",
                .type = GPUM_SOURCE_TIME_BASED,
                .needs_gpu = false};
    }

    Probe probe(const Device* /*device*/) override {
        if (platform::process_memory()) return {};
        return {.availability = GPUM_UNAVAILABLE_UNSUPPORTED,
                .reason = "/proc/self/statm cannot be read.",
                .remedy = "Mount /proc in this container or chroot."};
    }

    std::unique_ptr<Adapter> open(const Device* /*device*/) override { return std::make_unique<ProcessAdapter>(); }
};

} // namespace

std::unique_ptr<Provider> make_provider() { return std::make_unique<ProcessProvider>(); }

} // namespace gpum::process
