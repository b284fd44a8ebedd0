#pragma once

#include "core/catalog/activity.hpp"
#include "sources/powervr/pvrscope_api.hpp"

#include <map>
#include <optional>
#include <span>
#include <utility>

namespace gpum::powervr {

// Pairs timing packets into tasks, across reads, and places them on the host's clock.
class Tasks {
public:
    // `now_ns` is when they were read.
    void add(std::span<const api::Packet> packets, int64_t now_ns) noexcept;
    Activities take() { return std::exchange(finished_, {}); }
    // Counts those that have not ended as dropped.
    void abandon_open();

private:
    void follow_clock(int64_t latest_ns, int64_t now_ns);
    void add(const api::Packet& packet);

    // By engine and process: the start of its open task, if it has one.
    std::map<std::pair<uint32_t, uint32_t>, std::optional<int64_t>> starts_;
    Activities finished_;
    std::optional<int64_t> offset_ns_; // From the packets' clock to the host's.
    int64_t offset_set_ns_ = 0;
    bool is_host_clock_ = false;
};

} // namespace gpum::powervr
