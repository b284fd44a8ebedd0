#pragma once

#include "core/catalog/metric.hpp"

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>

namespace gpum {

// Metrics, or prototypes, found by index, name or pattern. Entries never move.
class MetricList {
public:
    void add(Metric metric);

    [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(metrics_.size()); }
    const Metric& operator[](uint32_t index) const { return metrics_[index]; }

    // By URI, short URI or portable name. Where several share a name, the first that is supported.
    [[nodiscard]] std::optional<uint32_t> find(std::string_view name) const;
    // Every group's metric of that name, if it is a short URI that several share.
    [[nodiscard]] std::span<const uint32_t> namesakes(std::string_view name) const;
    [[nodiscard]] std::vector<uint32_t> match(std::string_view pattern) const;
    void append_names(std::vector<std::string_view>& names) const;

private:
    void index_name(std::string name, uint32_t index);

    std::deque<Metric> metrics_;
    std::unordered_map<std::string, uint32_t> by_name_;
    std::unordered_map<std::string, std::vector<uint32_t>> namesakes_;
};

// Append-only, so indices and strings stay valid.
class Catalog {
public:
    // Fills in the group's member range and categories, and each member's group.
    void add_group(Group group, std::vector<Metric> members);
    void add_prototype(Metric prototype) { prototypes_.add(std::move(prototype)); }

    [[nodiscard]] const MetricList& metrics() const { return metrics_; }
    [[nodiscard]] const MetricList& prototypes() const { return prototypes_; }
    [[nodiscard]] const std::deque<Group>& groups() const { return groups_; }

    // These fail with a message for the user.
    [[nodiscard]] const Metric& metric(uint32_t index) const;
    [[nodiscard]] const Metric& prototype(uint32_t index) const;
    [[nodiscard]] const Group& group(uint32_t index) const;
    [[nodiscard]] uint32_t find_metric(std::string_view name) const;
    [[nodiscard]] uint32_t find_metric(uint32_t group_index, uint32_t id) const;
    [[nodiscard]] uint32_t find_prototype(std::string_view name) const;
    [[noreturn]] void refuse_unknown(std::string_view what, std::string_view name) const;

private:
    MetricList metrics_;
    MetricList prototypes_;
    std::deque<Group> groups_;
};

} // namespace gpum
