#pragma once

#include "core/catalog/adapter.hpp"
#include "core/catalog/metrics_source.hpp"

namespace gpum {

struct CatalogFilter {
    gpum_category categories = all_categories;
    bool extra_groups = false;
};

// The source for one adapter.
class AdapterSource final : public IMetricsSource {
public:
    static constexpr size_t max_instances = 65'536;

    AdapterSource(SourceInfo info, std::unique_ptr<Adapter> adapter, CatalogFilter filter = {});

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    const Catalog& catalog() override { return catalog_; }
    [[nodiscard]] std::span<const std::shared_ptr<IMetricsSource>> children() const override { return {}; }

    Instance draft(uint32_t prototype, std::vector<OptionValue> options) override;
    InstanceView instantiate(Instance draft) override;
    uint32_t instance_count() override { return static_cast<uint32_t>(instances_.size()); }
    InstanceView instance(uint32_t index) override;
    std::optional<InstanceView> find_instance(const std::string& uri) override;
    void remove_instance(const std::string& uri) override;
    void prepare(std::span<const std::string> uris, const GroupPrefixes& prefixes) override;

    Supplier supplier(uint32_t metric) override;

private:
    void add_groups(CatalogFilter filter);
    void add_prototypes(CatalogFilter filter);
    [[nodiscard]] Metric make_entry(MetricSpec spec, std::string_view qualifier) const;
    Instance* instance_with(const std::string& uri);

    SourceInfo info_;
    std::unique_ptr<Adapter> adapter_;
    Catalog catalog_;
    std::vector<std::unique_ptr<Instance>> instances_;
    std::unordered_map<std::string, Instance*> instances_by_uri_;
    // Kept, since another thread may be reading their strings.
    std::unordered_multimap<std::string, std::unique_ptr<Instance>> removed_;
    uint32_t prepared_groups_ = 0;
};

} // namespace gpum
