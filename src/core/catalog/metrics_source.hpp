#pragma once

#include "core/catalog/adapter.hpp"
#include "core/catalog/catalog.hpp"

#include <memory>
#include <span>

namespace gpum {

struct SourceInfo {
    std::string name;
    gpum_source_type type = GPUM_SOURCE_ANY;
    gpum_graphics_api graphics_api = GPUM_GRAPHICS_NONE;
    gpum_device_id device{}; // Zero for a source that is tied to no GPU.
    // Not real: it is had only by name, and supplies no portable name to a composite.
    bool is_simulated = false;
    std::string device_name;
    uint32_t process_id = 0; // Whose `process.*` metrics it gives. 0 for this process.
};

struct GroupPrefixes {
    std::string name;
    std::string symbol;
};

// An instance with the indices of the source that lists it.
struct InstanceView {
    const Metric* metric = nullptr;
    uint32_t prototype = 0;
    uint32_t metric_index = GPUM_NO_INDEX;
};

// What stands behind a metric.
struct Supplier {
    Adapter* adapter = nullptr;
    const Instance* instance = nullptr; // Null unless it came from a prototype.
    bool is_simulated = false;
};

// A catalogue of metrics, and the means to add to it from prototypes. Not thread-safe: the context's lock guards it.
class IMetricsSource {
public:
    virtual ~IMetricsSource() = default;

    [[nodiscard]] virtual const SourceInfo& info() const = 0;
    virtual const Catalog& catalog() = 0;
    [[nodiscard]] virtual std::span<const std::shared_ptr<IMetricsSource>> children() const = 0;

    // What a prototype would become under checked option values. Changes nothing, and fails where the driver forbids
    // the combination.
    virtual Instance draft(uint32_t prototype, std::vector<OptionValue> options) = 0;
    // Adds a draft as a pending instance, unless an equal one exists.
    virtual InstanceView instantiate(Instance draft) = 0;
    virtual uint32_t instance_count() = 0;
    virtual InstanceView instance(uint32_t index) = 0;
    virtual std::optional<InstanceView> find_instance(const std::string& uri) = 0;
    virtual void remove_instance(const std::string& uri) = 0;
    // Packs the pending instances among `uris` into new groups.
    virtual void prepare(std::span<const std::string> uris, const GroupPrefixes& prefixes) = 0;

    virtual Supplier supplier(uint32_t metric) = 0;

    Value read(uint32_t index) {
        const Metric& metric = catalog().metric(index);
        if (!metric.unsupported_reason.empty()) return Value::missing(GPUM_STATUS_UNSUPPORTED);
        const Supplier found = supplier(index);
        return if_plausible(found.adapter->read(metric, found.instance), metric);
    }
};

} // namespace gpum
