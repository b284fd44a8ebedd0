#include "sources/powervr/tasks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpum::powervr {
namespace {

// In the order of PVRScope's events, which calls the second and third TA and 3D.
constexpr std::array engines{"Compute", "Tiler", "Renderer", "2D", "RTU", "SHG"};
constexpr size_t max_open = 4096;

bool is_usable(const api::Packet& packet) {
    return packet.event / 2 < engines.size() && std::abs(packet.seconds) < 4e9;
}

int64_t time_of(const api::Packet& packet) { return std::llround(packet.seconds * 1e9); }

} // namespace

// The packets' clock has no documented origin. None is read before it happens, so the least delay ever seen is the best
// guess at the offset.
void Tasks::follow_clock(int64_t latest_ns, int64_t now_ns) {
    constexpr int64_t plausible_delay_ns = 100'000'000;
    constexpr int64_t ns_per_ns_of_drift = 10'000;
    const int64_t delay = now_ns - latest_ns;
    if (!offset_ns_) is_host_clock_ = delay < plausible_delay_ns;
    is_host_clock_ = is_host_clock_ && delay >= 0;
    const int64_t drifted = offset_ns_ ? *offset_ns_ + ((now_ns - offset_set_ns_) / ns_per_ns_of_drift) : delay;
    offset_ns_ = is_host_clock_ ? 0 : std::min(delay, drifted);
    offset_set_ns_ = now_ns;
}

void Tasks::add(const api::Packet& packet) {
    const uint32_t engine = packet.event / 2;
    if (starts_.size() == max_open) abandon_open();
    const auto [entry, is_new] = starts_.try_emplace({engine, packet.process_id});
    const bool is_begin = packet.event % 2 == 0;
    const std::optional<int64_t> start =
        std::exchange(entry->second, is_begin ? std::optional(time_of(packet)) : std::nullopt);
    if (!is_begin && start) {
        const int64_t offset = offset_ns_.value_or(0);
        finished_.add({.engine = std::string("PowerVR ") + engines[engine],
                       .name = engines[engine],
                       .process_id = packet.process_id,
                       .is_time_estimated = true,
                       .start_ns = *start + offset,
                       .end_ns = time_of(packet) + offset});
    } else if (is_begin ? start.has_value() : !is_new) {
        // The other half was lost. A first end is no loss: its task began before recording did.
        ++finished_.dropped;
    }
}

void Tasks::add(std::span<const api::Packet> packets, int64_t now_ns) noexcept {
    int64_t latest_ns = INT64_MIN;
    for (const api::Packet& packet : packets)
        latest_ns = is_usable(packet) ? std::max(latest_ns, time_of(packet)) : latest_ns;
    if (latest_ns != INT64_MIN) follow_clock(latest_ns, now_ns);
    for (const api::Packet& packet : packets) {
        try {
            is_usable(packet) ? add(packet) : static_cast<void>(++finished_.dropped);
        } catch (const std::bad_alloc&) {
            ++finished_.dropped;
        }
    }
}

void Tasks::abandon_open() {
    for (const auto& [key, start] : std::exchange(starts_, {})) finished_.dropped += start ? 1 : 0;
}

} // namespace gpum::powervr
