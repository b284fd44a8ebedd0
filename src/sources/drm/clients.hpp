#pragma once

#include "core/base/value.hpp"
#include "sources/drm/card.hpp"
#include "sources/drm/scanner.hpp"
#include "sources/shared/watched_process.hpp"

namespace gpum::drm {

// What a set of clients did over one window, and held at its end.
class Activity {
public:
    // An empty name stands for the busiest engine, or for the regions that are the GPU's own memory.
    [[nodiscard]] Value utilization(std::string_view engine, const Card& card) const;
    [[nodiscard]] Value memory(std::string_view region, size_t kind) const;
    [[nodiscard]] Value client_count() const { return qualified(clients); }

    std::map<std::string, double, std::less<>> loads; // From 0 to 1.
    std::map<std::string, Region, std::less<>> regions;
    uint64_t clients = 0;
    gpum_status status = GPUM_STATUS_VALID; // Partial if some clients could not be seen.
    bool missed_work = false;               // A client came or went with work that is not in `loads`.
    bool missed_memory = false;
    bool has_window = true;
    bool has_silent_client = false; // Its driver gives no statistics.

private:
    [[nodiscard]] Value qualified(uint64_t bits, bool is_partial = false) const;
};

// Follows one card's clients, in one process or in all. Not thread-safe.
class ClientWatcher {
public:
    // `process` is null for all processes.
    ClientWatcher(const Card& card, const std::string& procfs, const WatchedProcess* process);

    // Opens a window, and gives what the clients hold.
    Activity start();
    Activity measure(bool is_suspended);

private:
    struct Client {
        std::set<std::string> paths; // Duplicated and inherited descriptors share a client.
        std::optional<Usage> baseline;
        bool was_busy = false; // In the last window.
    };

    gpum_status find_clients(int64_t now_ns, bool looks_everywhere);
    void add(OpenFile file);
    std::optional<Usage> read(const std::string& key, Client& client) const;
    Activity take_readings(gpum_status status);

    const Card& card_;
    const WatchedProcess* const process_;
    Scanner scanner_;
    std::map<std::string, Client> clients_;
    bool has_silent_client_ = false;
    bool has_seen_statistics_ = false;
    bool has_baseline_ = false;
    int64_t read_ns_ = 0;
};

} // namespace gpum::drm
