// PVRScopeStats, from its header's description and what its Android build does.
#include "doubles/pvrscope.hpp"

#include <array>
#include <chrono>
#include <optional>
#include <utility>

namespace {

struct Definition {
    const char* name;
    int is_percentage;
    unsigned group;
};

struct Reading {
    float* values;
    unsigned count;
    unsigned group;
};

struct Client {
    std::vector<std::string> names;
    std::vector<Definition> definitions;
    std::vector<float> values;
    std::optional<unsigned> requested_group;
    unsigned readings_left = 0;
    int64_t last_reading_ns = 0;
    bool records_packets = false;
    std::vector<PowerVr::Packet> packets;
    std::vector<PowerVr::Packet> given_packets;
};

int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void require(bool holds, const char* rule) {
    if (!holds) powervr().violations.emplace_back(rule);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the library's names
extern "C" {

const char* PVRScopeGetDescription() { return "PVRScope double v14.147"; }

unsigned PVRScopeInitialise(void** out) {
    const std::scoped_lock lock(powervr().mutex);
    *out = nullptr;
    if (powervr().start_result != 0) return powervr().start_result;
    require(powervr().clients++ == 0, "The device has a second client");
    *out = new Client{.last_reading_ns = now_ns()};
    return 0;
}

void PVRScopeDeInitialise(void** client, void** definitions, void* reading) {
    const std::scoped_lock lock(powervr().mutex);
    --powervr().clients;
    delete static_cast<Client*>(std::exchange(*client, nullptr));
    *definitions = nullptr;
    *static_cast<Reading*>(reading) = {};
}

// It frees what it gave last.
int PVRScopeGetCounters(void* handle, unsigned* count, void** definitions, void* reading) {
    const std::scoped_lock lock(powervr().mutex);
    Client& client = *static_cast<Client*>(handle);
    float*& values = static_cast<Reading*>(reading)->values;
    require(*definitions == client.definitions.data() && values == client.values.data(),
            "It would free a wild pointer");
    client.names = std::vector<std::string>(powervr().counters.size());
    client.definitions = std::vector<Definition>(client.names.size());
    client.values = std::vector<float>(client.names.size() + 64);
    for (size_t i = 0; i < client.names.size(); ++i) {
        const PowerVr::Counter& counter = powervr().counters[i];
        client.definitions[i] = {(client.names[i] = counter.name).c_str(), counter.is_percentage ? 5 : 0,
                                 counter.group};
    }
    *count = static_cast<unsigned>(client.definitions.size());
    *definitions = client.definitions.data();
    values = client.values.data();
    return 1;
}

unsigned PVRScopeFindStandardCounter(unsigned count, const void* array, unsigned group, unsigned standard) {
    constexpr std::array<std::string_view, 8> names{"Frames per second (FPS)", "2D active",
                                                    "Renderer active",         "Tiler active",
                                                    "Compute active",          "Processing load: pixel",
                                                    "Processing load: vertex", "Processing load: compute"};
    unsigned position = 0;
    for (unsigned i = 0; i < count; ++i) {
        const Definition& definition = static_cast<const Definition*>(array)[i];
        if (definition.group != group && definition.group != PowerVr::every_group) continue;
        if (definition.name == names.at(standard)) return position;
        ++position;
    }
    return 0xFFFFFFFF;
}

int PVRScopeReadCounters(void* handle, void* out) {
    const std::scoped_lock lock(powervr().mutex);
    Client& client = *static_cast<Client*>(handle);
    powervr().drain_times_ns.push_back(now_ns());
    for (const PowerVr::Packet& packet : std::exchange(powervr().packets, {})) {
        if (client.records_packets) client.packets.push_back(packet);
    }
    if (out == nullptr || !powervr().has_data) return 0;
    if (now_ns() - std::exchange(client.last_reading_ns, now_ns()) > 252'000'000'000) return 0;
    auto& reading = *static_cast<Reading*>(out);
    ++powervr().readings;
    reading.group = powervr().active_group;
    reading.count = 0;
    for (const PowerVr::Counter& counter : powervr().counters) {
        if (counter.group == reading.group || counter.group == PowerVr::every_group)
            reading.values[reading.count++] = counter.value;
    }
    if (client.requested_group && client.readings_left-- == 0) {
        powervr().active_group = *client.requested_group;
        client.requested_group.reset();
    }
    return 1;
}

// The first call turns recording on. What it gives lasts until the next.
const void* PVRScopeReadTimingData(void* handle, unsigned* count) {
    const std::scoped_lock lock(powervr().mutex);
    Client& client = *static_cast<Client*>(handle);
    client.records_packets = true;
    client.given_packets = std::exchange(client.packets, {});
    *count = static_cast<unsigned>(client.given_packets.size());
    return *count != 0 ? client.given_packets.data() : nullptr;
}

void PVRScopeSetGroup(void* handle, unsigned group) {
    const std::scoped_lock lock(powervr().mutex);
    Client& client = *static_cast<Client*>(handle);
    if (group == PowerVr::every_group) return;
    client.requested_group = group;
    client.readings_left = powervr().readings_to_switch;
}
}
// NOLINTEND(readability-identifier-naming)
