#include "sources/drm/fdinfo.hpp"

#include "core/base/text.hpp"

#include <algorithm>

namespace gpum::drm {
namespace {

struct Quantity {
    std::optional<uint64_t> number;
    std::string_view unit;
};

Quantity quantity_in(std::string_view value) {
    const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    return {to_number<uint64_t>(value.substr(0, digits)), trim(value.substr(digits))};
}

std::optional<uint64_t> bytes_of(Quantity size) {
    constexpr std::array<std::string_view, 3> units{"", "KiB", "MiB"};
    const auto shift = static_cast<uint32_t>(10 * (std::ranges::find(units, size.unit) - units.begin()));
    if (!size.number || shift == 10 * units.size() || *size.number > UINT64_MAX >> shift) return std::nullopt;
    return *size.number << shift;
}

// Takes `prefix` off `key` if a name follows it.
bool take(std::string_view& key, std::string_view prefix) {
    if (!key.starts_with(prefix) || key.size() == prefix.size()) return false;
    key.remove_prefix(prefix.size());
    return true;
}

template <class Map> typename Map::mapped_type* entry(Map& map, std::string_view name) {
    if (const auto known = map.find(name); known != map.end()) return &known->second;
    return map.size() < Usage::max_names ? &map[std::string(name)] : nullptr;
}

// Longer prefixes come first: a capacity's key starts like an engine's, and total cycles' like a region's.
bool add_engine_line(Usage& usage, std::string_view key, Quantity value) {
    const auto set = [&](auto field, std::string_view unit) {
        Engine* const engine = value.number && value.unit == unit ? entry(usage.engines, key) : nullptr;
        if (engine != nullptr) engine->*field = value.number.value_or(0);
        usage.lacks_an_engine = usage.lacks_an_engine || engine == nullptr;
        return true;
    };
    if (take(key, "engine-capacity-")) return set(&Engine::capacity, "");
    if (take(key, "engine-")) return set(&Engine::busy_ns, "ns");
    if (take(key, "total-cycles-")) return set(&Engine::total_cycles, "");
    return take(key, "cycles-") && set(&Engine::cycles, "");
}

void add_memory_line(Usage& usage, std::string_view key, Quantity value) {
    const std::string_view kind = key.substr(0, key.find('-'));
    const std::optional<uint64_t> bytes = bytes_of(value);
    // amdgpu's older name for resident memory, which newer kernels give under both.
    const bool is_older = kind == "memory";
    const auto* const known = std::ranges::find(memory_kinds, is_older ? "resident" : kind);
    if (known == memory_kinds.end() || kind.size() + 1 >= key.size()) return;
    Region* const region = bytes ? entry(usage.regions, key.substr(kind.size() + 1)) : nullptr;
    usage.lacks_a_size = usage.lacks_a_size || region == nullptr;
    if (region == nullptr) return;
    std::optional<uint64_t>& size = (*region)[static_cast<size_t>(known - memory_kinds.begin())];
    if (!is_older || !size) size = bytes;
}

} // namespace

Usage parse_usage(std::string_view text) {
    Usage usage;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (const std::string_view line : split(text, "\r\n")) {
        // "drm-pdev" has more colons in its value.
        const size_t colon = line.find(':');
        std::string_view key = trim(line.substr(0, colon));
        if (colon == std::string_view::npos || !take(key, "drm-")) continue;
        const std::string_view value = trim(line.substr(colon + 1));
        if (key == "driver") {
            usage.driver = value;
        } else if (key == "pdev") {
            usage.pci_address = lower(value);
        } else if (key == "client-id") {
            usage.client_id = to_number<uint64_t>(value);
        } else if (!add_engine_line(usage, key, quantity_in(value))) {
            add_memory_line(usage, key, quantity_in(value));
        }
    }
    std::erase_if(usage.engines, [](const auto& named) {
        return !named.second.busy_ns && !(named.second.cycles && named.second.total_cycles);
    });
    return usage;
}

} // namespace gpum::drm
