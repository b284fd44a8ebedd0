#include "core/catalog/composite_source.hpp"

#include "core/base/error.hpp"
#include "core/catalog/device.hpp"

namespace gpum {

CompositeSource::CompositeSource(std::vector<std::shared_ptr<IMetricsSource>> children) {
    for (std::shared_ptr<IMetricsSource>& child : children) add_child(std::move(child));
}

void CompositeSource::add_child(std::shared_ptr<IMetricsSource> child) {
    admit(*child);
    const auto number = static_cast<uint32_t>(children_.size());
    const MetricList& prototypes = children_.emplace_back(std::move(child))->catalog().prototypes();
    placements_.push_back({.first_prototype = catalog_.prototypes().size()});
    for (uint32_t i = 0; i < prototypes.size(); ++i) catalog_.add_prototype(copy_of(prototypes[i], {number, i}));
    copy_new_groups();
}

void CompositeSource::admit(const IMetricsSource& child) {
    const SourceInfo& info = child.info();
    if (info.type == GPUM_SOURCE_COMPOSITE) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "A composite cannot hold a composite. Pass its children instead.");
    }
    if (std::ranges::any_of(children_, [&](const auto& other) { return other->info().name == info.name; })) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "Two children are ", in_quotes(info.name),
             " sources, so their URIs would clash.");
    }
    if (info_.process_id == 0) info_.process_id = info.process_id;
    if (is_default(info_.device)) {
        info_.device = info.device;
        info_.device_name = info.device_name;
    } else if (!is_default(info.device) && !is_same_device(info_.device, info.device)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The source ", in_quotes(info.name), " is on another device than the rest.");
    }
    // A composite has a graphics API only if its children agree on one.
    const bool others_have_api = std::ranges::any_of(
        children_, [](const auto& other) { return other->info().graphics_api != GPUM_GRAPHICS_NONE; });
    if (info.graphics_api != GPUM_GRAPHICS_NONE && info.graphics_api != info_.graphics_api) {
        info_.graphics_api = others_have_api ? gpum_graphics_api{GPUM_GRAPHICS_NONE} : info.graphics_api;
    }
}

Metric CompositeSource::copy_of(const Metric& metric, Origin origin) const {
    Metric copy = metric;
    copy.origin = origin;
    if (children_[origin.child]->info().is_simulated) copy.portable_name.clear();
    return copy;
}

void CompositeSource::copy_new_groups() {
    for (uint32_t child = 0; child < children_.size(); ++child) {
        const Catalog& theirs = children_[child]->catalog();
        Placement& placement = placements_[child];
        for (; placement.groups_copied < theirs.groups().size(); ++placement.groups_copied) {
            const Group& group = theirs.groups()[placement.groups_copied];
            std::vector<Metric> members;
            placement.metrics.resize(group.first_metric + group.metric_count);
            for (uint32_t i = group.first_metric; i < placement.metrics.size(); ++i) {
                placement.metrics[i] = catalog_.metrics().size() + static_cast<uint32_t>(members.size());
                members.push_back(copy_of(theirs.metrics()[i], {child, i}));
            }
            catalog_.add_group(group, std::move(members));
        }
    }
}

const Catalog& CompositeSource::catalog() {
    copy_new_groups();
    return catalog_;
}

InstanceView CompositeSource::translate(size_t child, InstanceView view) {
    copy_new_groups();
    view.prototype += placements_[child].first_prototype;
    if (view.metric_index != GPUM_NO_INDEX) view.metric_index = placements_[child].metrics[view.metric_index];
    return view;
}

Instance CompositeSource::draft(uint32_t prototype, std::vector<OptionValue> options) {
    const Origin origin = catalog_.prototype(prototype).origin;
    Instance instance = children_[origin.child]->draft(origin.index, std::move(options));
    instance.prototype = prototype;
    return instance;
}

InstanceView CompositeSource::instantiate(Instance draft) {
    const Origin origin = catalog_.prototype(draft.prototype).origin;
    draft.prototype = origin.index;
    return translate(origin.child, children_[origin.child]->instantiate(std::move(draft)));
}

uint32_t CompositeSource::instance_count() {
    uint32_t count = 0;
    for (const auto& child : children_) count += child->instance_count();
    return count;
}

InstanceView CompositeSource::instance(uint32_t index) {
    check_index("Instance", index, instance_count());
    size_t child = 0;
    while (index >= children_[child]->instance_count()) index -= children_[child++]->instance_count();
    return translate(child, children_[child]->instance(index));
}

std::optional<InstanceView> CompositeSource::find_instance(const std::string& uri) {
    for (size_t child = 0; child < children_.size(); ++child) {
        if (const auto view = children_[child]->find_instance(uri)) return translate(child, *view);
    }
    return std::nullopt;
}

void CompositeSource::remove_instance(const std::string& uri) {
    const auto holder =
        std::ranges::find_if(children_, [&](const auto& child) { return child->find_instance(uri).has_value(); });
    if (holder == children_.end()) fail(GPUM_ERROR_NOT_FOUND, "There is no instance ", in_quotes(uri), ".");
    (*holder)->remove_instance(uri);
}

void CompositeSource::prepare(std::span<const std::string> uris, const GroupPrefixes& prefixes) {
    for (const auto& child : children_) child->prepare(uris, prefixes);
}

Supplier CompositeSource::supplier(uint32_t metric) {
    const Origin origin = catalog().metric(metric).origin;
    return children_[origin.child]->supplier(origin.index);
}

} // namespace gpum
