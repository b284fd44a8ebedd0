#include "core/catalog/catalog.hpp"

#include "core/base/error.hpp"

#include <algorithm>

namespace gpum {
namespace {

// People copy a counter's name as its vendor writes it: "GPU Busy" for gpu_busy.
std::string loosely(std::string_view name) {
    const size_t key = name.find_last_of(":/") + 1;
    if (key == 0 || name.find(' ', key) == std::string_view::npos) return lower(name);
    return lower(name.substr(0, key)) + snake_case(name.substr(key));
}

} // namespace

void MetricList::add(Metric metric) {
    const uint32_t index = size();
    const Metric& added = metrics_.emplace_back(std::move(metric));
    index_name(added.uri, index);
    index_name(lower(added.uri), index);
    if (const std::string short_uri = added.short_uri(); short_uri != added.uri) {
        index_name(lower(short_uri), index);
        namesakes_[lower(short_uri)].push_back(index);
    }
    if (!added.grouped_uri.empty()) index_name(lower(added.grouped_uri), index);
    if (!added.portable_name.empty()) index_name(added.portable_name, index);
}

void MetricList::index_name(std::string name, uint32_t index) {
    uint32_t& holder = by_name_.try_emplace(std::move(name), index).first->second;
    if (!metrics_[holder].unsupported_reason.empty() && metrics_[index].unsupported_reason.empty()) holder = index;
}

std::optional<uint32_t> MetricList::find(std::string_view name) const {
    // The exact spelling wins, for drivers whose names differ only in case.
    auto found = by_name_.find(std::string(name));
    if (found == by_name_.end()) found = by_name_.find(loosely(name));
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::span<const uint32_t> MetricList::namesakes(std::string_view name) const {
    const auto found = namesakes_.find(loosely(name));
    return found == namesakes_.end() ? std::span<const uint32_t>() : found->second;
}

std::vector<uint32_t> MetricList::match(std::string_view pattern) const {
    const bool names_group = pattern.contains('/');
    std::vector<uint32_t> matches;
    for (uint32_t i = 0; i < size(); ++i) {
        const Metric& metric = metrics_[i];
        const bool by_portable_name = !metric.portable_name.empty() && matches_pattern(pattern, metric.portable_name);
        if (by_portable_name || matches_pattern(pattern, metric.uri) || matches_pattern(pattern, metric.short_uri()) ||
            (names_group && matches_pattern(pattern, metric.grouped_uri)))
            matches.push_back(i);
    }
    return matches;
}

void MetricList::append_names(std::vector<std::string_view>& names) const {
    for (const Metric& metric : metrics_) {
        names.emplace_back(metric.uri);
        if (!metric.portable_name.empty()) names.emplace_back(metric.portable_name);
    }
}

void Catalog::add_group(Group group, std::vector<Metric> members) {
    group.first_metric = metrics_.size();
    group.metric_count = 0;
    group.categories = 0;
    Group& added = groups_.emplace_back(std::move(group));
    for (Metric& member : members) {
        member.group = static_cast<uint32_t>(groups_.size() - 1);
        added.categories |= member.categories;
        metrics_.add(std::move(member));
        ++added.metric_count;
    }
}

const Metric& Catalog::metric(uint32_t index) const {
    check_index("Metric", index, metrics_.size());
    return metrics_[index];
}

const Metric& Catalog::prototype(uint32_t index) const {
    check_index("Prototype", index, prototypes_.size());
    return prototypes_[index];
}

const Group& Catalog::group(uint32_t index) const {
    check_index("Group", index, groups_.size());
    return groups_[index];
}

uint32_t Catalog::find_metric(std::string_view name) const {
    name = trim(name);
    if (const auto index = metrics_.find(name)) return *index;
    if (prototypes_.find(name.substr(0, name.find('?')))) {
        fail(GPUM_ERROR_NOT_FOUND, in_quotes(name),
             " is not a metric yet. It comes from a prototype: select it, or "
             "instantiate and prepare it.");
    }
    refuse_unknown("metric", name);
}

uint32_t Catalog::find_metric(uint32_t group_index, uint32_t id) const {
    const Group& members = group(group_index);
    for (uint32_t i = members.first_metric; i < members.first_metric + members.metric_count; ++i) {
        if (metrics_[i].id == id) return i;
    }
    fail(GPUM_ERROR_NOT_FOUND, "The group ", in_quotes(members.name), " has no metric with id ", id, ".");
}

uint32_t Catalog::find_prototype(std::string_view name) const {
    name = trim(name);
    if (const auto index = prototypes_.find(name)) return *index;
    if (metrics_.find(name))
        fail(GPUM_ERROR_NOT_FOUND, in_quotes(name), " is a metric, not a prototype: it has no options.");
    refuse_unknown("prototype", name);
}

void Catalog::refuse_unknown(std::string_view what, std::string_view name) const {
    std::vector<std::string_view> names;
    metrics_.append_names(names);
    prototypes_.append_names(names);
    std::string suggestion = suggest(name, names);
    if (metrics_.find(name.substr(0, name.find_first_of("+/(")))) suggestion = " Give a formula a name: x=a/b.";
    const std::string source = lower(name.substr(0, name.find(':') + 1));
    if (!source.contains('*') && !source.empty() &&
        std::ranges::none_of(names, [&](std::string_view known) { return known.starts_with(source); }))
        suggestion = " That source is not part of this one. To have it, create this one with the same `selection`.";
    if (!name.empty() && is_digit(name.front()))
        suggestion = " Commas separate entries, so write numbers without them.";
    fail(GPUM_ERROR_NOT_FOUND, "There is no ", what, " ", in_quotes(name), " here.",
         suggestion.empty() ? " `gpumetrics list` shows what there is." : suggestion);
}

} // namespace gpum
