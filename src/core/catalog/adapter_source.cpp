#include "core/catalog/adapter_source.hpp"

#include "core/base/error.hpp"
#include "core/catalog/options.hpp"

#include <algorithm>
#include <unordered_set>

namespace gpum {
namespace {

InstanceView view_of(const Instance& instance) { return {&instance.metric, instance.prototype, instance.metric_index}; }

// A driver's name may hold the characters that separate the parts of a selection.
std::string to_uri_part(std::string_view name) {
    std::string part = to_valid_utf8(trim(name));
    std::ranges::replace_if(part, [](char c) { return std::string_view(" \t\r\n,;?&@*/=(){}[]").contains(c); }, '_');
    return part;
}

// Drivers repeat names, and a URI must lead to one metric.
std::string make_unique_among(std::unordered_set<std::string>& taken, const std::string& name) {
    std::string unique = name;
    for (int number = 2; !taken.insert(unique).second; ++number) unique = concat(name, "_", number);
    return unique;
}

} // namespace

AdapterSource::AdapterSource(SourceInfo info, std::unique_ptr<Adapter> adapter, CatalogFilter filter)
    : info_(std::move(info)), adapter_(std::move(adapter)) {
    add_groups(filter);
    add_prototypes(filter);
}

Metric AdapterSource::make_entry(MetricSpec spec, std::string_view qualifier) const {
    Metric entry;
    static_cast<MetricSpec&>(entry) = std::move(spec);
    for (std::string* text : {&entry.name, &entry.symbol, &entry.description, &entry.unit})
        *text = to_valid_utf8(*text);
    entry.key = to_uri_part(entry.key);
    entry.source = info_.name;
    entry.uri = concat(info_.name, ":", qualifier, entry.key);
    return entry;
}

void AdapterSource::add_groups(CatalogFilter filter) {
    std::vector<GroupSpec> groups = adapter_->groups();
    // Counted before filtering, so that a URI does not depend on the filter.
    std::unordered_map<std::string, uint32_t> uses;
    std::unordered_set<std::string> symbols;
    for (GroupSpec& group : groups) {
        group.symbol = make_unique_among(symbols, to_uri_part(group.symbol));
        std::unordered_set<std::string> keys;
        for (MetricSpec& metric : group.metrics) ++uses[metric.key = make_unique_among(keys, to_uri_part(metric.key))];
    }
    for (GroupSpec& group : groups) {
        if (group.is_extra && !filter.extra_groups) continue;
        std::vector<Metric> members;
        for (MetricSpec& metric : group.metrics) {
            if ((metric.categories & filter.categories) == 0) continue;
            const std::string qualifier = uses[metric.key] > 1 ? group.symbol + "/" : "";
            Metric& member = members.emplace_back(make_entry(std::move(metric), qualifier));
            member.grouped_uri = concat(info_.name, ":", group.symbol, "/", member.key);
        }
        if (members.empty()) continue;
        catalog_.add_group({.source = info_.name,
                            .name = to_valid_utf8(group.name),
                            .symbol = group.symbol,
                            .max_metrics_per_pass = group.max_metrics_per_pass,
                            .exclusive_set = group.exclusive_set,
                            .is_extra = group.is_extra},
                           std::move(members));
    }
}

void AdapterSource::add_prototypes(CatalogFilter filter) {
    for (PrototypeSpec& spec : adapter_->prototypes()) {
        if ((spec.is_extra && !filter.extra_groups) || (spec.metric.categories & filter.categories) == 0) continue;
        Metric prototype = make_entry(std::move(spec.metric), "");
        prototype.options = std::move(spec.options);
        catalog_.add_prototype(std::move(prototype));
    }
}

Instance AdapterSource::draft(uint32_t prototype, std::vector<OptionValue> options) {
    const Metric& base = catalog_.prototype(prototype);
    Instance instance{prototype, std::move(options), base};
    const std::string query = format_options(base, instance.options);
    instance.metric.options.clear();
    instance.metric.key += query;
    instance.metric.uri += query;
    adapter_->specialize(base, instance);
    return instance;
}

Instance* AdapterSource::instance_with(const std::string& uri) {
    const auto found = instances_by_uri_.find(uri);
    return found == instances_by_uri_.end() ? nullptr : found->second;
}

InstanceView AdapterSource::instantiate(Instance draft) {
    const auto texts = [](const Metric& m) { return std::tie(m.name, m.symbol, m.description, m.unit); };
    if (const Instance* existing = instance_with(draft.metric.uri)) {
        if (texts(existing->metric) == texts(draft.metric)) return view_of(*existing);
        fail(GPUM_ERROR_INVALID_OPERATION, in_quotes(draft.metric.uri),
             " is already instantiated with other overrides.");
    }
    const auto [first, last] = removed_.equal_range(draft.metric.uri);
    const auto same =
        std::find_if(first, last, [&](const auto& old) { return texts(old.second->metric) == texts(draft.metric); });
    if (same == last && instances_.size() + removed_.size() == max_instances) {
        fail(GPUM_ERROR_OUT_OF_MEMORY, "A source holds at most ", max_instances, " instances, with those removed.");
    }
    Instance& added =
        *instances_.emplace_back(same == last ? std::make_unique<Instance>(std::move(draft)) : std::move(same->second));
    if (same != last) removed_.erase(same);
    instances_by_uri_.emplace(added.metric.uri, &added);
    return view_of(added);
}

InstanceView AdapterSource::instance(uint32_t index) {
    check_index("Instance", index, instances_.size());
    return view_of(*instances_[index]);
}

std::optional<InstanceView> AdapterSource::find_instance(const std::string& uri) {
    const Instance* instance = instance_with(uri);
    return instance != nullptr ? std::optional(view_of(*instance)) : std::nullopt;
}

void AdapterSource::remove_instance(const std::string& uri) {
    const Instance* instance = instance_with(uri);
    if (instance == nullptr) fail(GPUM_ERROR_NOT_FOUND, "There is no instance ", in_quotes(uri), ".");
    if (instance->metric_index != GPUM_NO_INDEX) {
        fail(GPUM_ERROR_INVALID_OPERATION, in_quotes(uri), " is prepared, and stays so that no metric index shifts.");
    }
    const auto held = std::ranges::find(instances_, instance, [](const auto& each) { return each.get(); });
    const auto kept = removed_.emplace(uri, nullptr);
    kept->second = std::move(*held);
    instances_.erase(held);
    instances_by_uri_.erase(uri);
}

void AdapterSource::prepare(std::span<const std::string> uris, const GroupPrefixes& prefixes) {
    std::vector<std::vector<Instance*>> packed;
    std::unordered_set<const Instance*> seen;
    for (const std::string& uri : uris) {
        Instance* instance = instance_with(uri);
        if (instance == nullptr || instance->metric_index != GPUM_NO_INDEX || !seen.insert(instance).second) continue;
        // First fit among the newest groups only: older ones are nearly always full, and asking a driver is slow.
        constexpr size_t groups_tried = 32;
        auto group = packed.end() - static_cast<ptrdiff_t>(std::min(packed.size(), groups_tried));
        while (group != packed.end() && !adapter_->fits(*group, *instance)) ++group;
        (group == packed.end() ? packed.emplace_back() : *group).push_back(instance);
    }

    for (const std::vector<Instance*>& group : packed) {
        std::vector<Metric> members;
        for (const Instance* instance : group) {
            members.push_back(instance->metric);
            members.back().id = static_cast<uint32_t>(members.size() - 1);
        }
        const uint32_t number = prepared_groups_++;
        uint32_t index = catalog_.metrics().size();
        catalog_.add_group({.source = info_.name,
                            .name = concat(prefixes.name.empty() ? "Prepared " : prefixes.name, number),
                            .symbol = concat(prefixes.symbol.empty() ? "prepared_" : prefixes.symbol, number),
                            .exclusive_set = adapter_->pass_rules().prepared_set},
                           std::move(members));
        for (Instance* instance : group) instance->metric_index = index++;
    }
}

Supplier AdapterSource::supplier(uint32_t metric) {
    return {adapter_.get(), instance_with(catalog_.metric(metric).uri), info_.is_simulated};
}

} // namespace gpum
