#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

// The kernel's usage statistics for one open DRM file, as its drm-usage-stats page defines them.
namespace gpum::drm {

struct Engine {
    std::optional<uint64_t> busy_ns;
    std::optional<uint64_t> cycles;
    std::optional<uint64_t> total_cycles;
    uint64_t capacity = 1;
};

inline constexpr std::array<const char*, 5> memory_kinds{"resident", "total", "shared", "active", "purgeable"};
// Bytes, by kind.
using Region = std::array<std::optional<uint64_t>, memory_kinds.size()>;

struct Usage {
    static constexpr size_t max_names = 64;

    std::string driver; // Empty if the text has no statistics.
    std::string pci_address;
    std::optional<uint64_t> client_id;
    std::map<std::string, Engine, std::less<>> engines;
    std::map<std::string, Region, std::less<>> regions;
    // A line for one could not be understood, or was past `max_names`.
    bool lacks_an_engine = false;
    bool lacks_a_size = false;
};

Usage parse_usage(std::string_view text);

} // namespace gpum::drm
