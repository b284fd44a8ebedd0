#pragma once

#include "sources/powervr/library.hpp"
#include "sources/powervr/tasks.hpp"
#include "sources/shared/report_window.hpp"

#include <condition_variable>
#include <mutex>

namespace gpum::powervr {

struct Counter {
    std::string name;
    uint32_t group = 0;
    bool is_percentage = false;
    std::optional<uint32_t> standard; // Its number among PVRScope's standard counters.
};

// One meter's share of the readings. Guarded by the connection's lock while it has joined.
struct Subscriber {
    std::vector<uint32_t> counters;
    uint32_t group = api::every_group;
    const void* sampler = nullptr;
    ReportWindow window;
    bool saw_other_group = false;
};

// PVRScope allows a device one client, so the process's sources and meters share this. Thread-safe.
class Connection {
public:
    // A failure is in `state`, and then nothing else may be called.
    Connection();
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    [[nodiscard]] const Probe& state() const { return state_; }
    // The list grows as the driver's does. A counter keeps its place in it.
    std::vector<Counter> counters();

    // For as long as its meter exists. Fails if any pass of another sampler needs another group.
    void admit(const Subscriber& subscriber);
    void dismiss(const Subscriber& subscriber) noexcept;

    // Opens its window.
    void join(Subscriber& subscriber);
    void leave(Subscriber& subscriber) noexcept;
    // Closes its window, and opens the next.
    Subscriber take(Subscriber& subscriber);

    // For the timeline, of which there is one.
    void start_tasks();
    Activities take_tasks(ActivityFeed::Urgency urgency);
    void stop_tasks() noexcept;

private:
    void keep_draining();

    // These need `mutex_`.
    bool list_counters();
    void mark_standard_counters(std::span<const api::Definition> definitions);
    [[nodiscard]] std::vector<uint32_t> counters_in_reading(uint32_t group) const;
    void read();
    std::span<const api::Packet> read_packets();
    void start_draining();

    const Library library_;
    Probe state_;

    std::mutex mutex_;
    api::Client* client_ = nullptr;
    api::Definition* definitions_ = nullptr;
    api::Reading reading_{};
    std::vector<Counter> counters_;
    std::vector<uint32_t> listed_; // For each of the driver's definitions, its place in `counters_`.
    std::vector<const Subscriber*> admitted_;
    std::vector<Subscriber*> subscribers_;
    uint32_t active_group_ = api::every_group; // In the latest reading.
    std::optional<Tasks> tasks_;
    bool has_read_packets_ = false; // The driver then records them for good.
    int64_t last_read_ns_ = 0;
    bool is_closing_ = false;
    std::condition_variable woken_;
    std::optional<platform::BackgroundThread> drainer_;
};

} // namespace gpum::powervr
