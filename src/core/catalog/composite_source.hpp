#pragma once

#include "core/catalog/metrics_source.hpp"

namespace gpum {

// Several sources of one device as one catalogue. It follows its children as they grow.
class CompositeSource final : public IMetricsSource {
public:
    explicit CompositeSource(std::vector<std::shared_ptr<IMetricsSource>> children);

    void add_child(std::shared_ptr<IMetricsSource> child);

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    const Catalog& catalog() override;
    [[nodiscard]] std::span<const std::shared_ptr<IMetricsSource>> children() const override { return children_; }

    Instance draft(uint32_t prototype, std::vector<OptionValue> options) override;
    InstanceView instantiate(Instance draft) override;
    uint32_t instance_count() override;
    InstanceView instance(uint32_t index) override;
    std::optional<InstanceView> find_instance(const std::string& uri) override;
    void remove_instance(const std::string& uri) override;
    void prepare(std::span<const std::string> uris, const GroupPrefixes& prefixes) override;

    Supplier supplier(uint32_t metric) override;

private:
    // Where a child's entries lie in this catalogue.
    struct Placement {
        uint32_t first_prototype = 0;
        uint32_t groups_copied = 0;
        std::vector<uint32_t> metrics;
    };

    void admit(const IMetricsSource& child);
    void copy_new_groups();
    [[nodiscard]] Metric copy_of(const Metric& metric, Origin origin) const;
    InstanceView translate(size_t child, InstanceView view);

    SourceInfo info_{.name = "composite", .type = GPUM_SOURCE_COMPOSITE};
    std::vector<std::shared_ptr<IMetricsSource>> children_;
    std::vector<Placement> placements_;
    Catalog catalog_;
};

} // namespace gpum
