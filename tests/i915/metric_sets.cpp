// They are kept in the device tree and nowhere else: drivers look for them in sysfs, and a child of fork shares it.
#include "i915/metric_sets.hpp"

#include "i915/control.hpp"
#include "i915/device_tree.hpp"
#include "i915/settings.hpp"
#include "i915/support.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <iterator>
#include <mutex>
#include <vector>

namespace i915 {
namespace {

namespace fs = std::filesystem;

constinit std::mutex mutex;

fs::path directory_of(const std::string& guid) { return real_location("/sys/class/drm/card0/metrics/" + guid); }

// A link whose target is the GUID, in a place that no path is redirected to.
fs::path link_of(uint64_t id) { return real_location("/metric-set-" + std::to_string(id)); }

bool is_guid(std::string_view text) {
    constexpr std::string_view pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    return std::ranges::equal(text, pattern, [](char found, char wanted) {
        return wanted == 'x' ? std::isxdigit(static_cast<unsigned char>(found)) != 0 : found == wanted;
    });
}

std::optional<std::string> metric_set_guid(uint64_t id) {
    std::error_code error;
    const fs::path guid = fs::read_symlink(link_of(id), error);
    return error ? std::nullopt : std::optional(guid.string());
}

// Addresses and values, in turn.
std::vector<uint32_t> registers_of(const std::string& guid) {
    std::ifstream file(directory_of(guid) / "registers");
    return {std::istream_iterator<uint32_t>(file), {}};
}

} // namespace

int add_metric_set(const drm_i915_perf_oa_config& config) {
    // The kernel keeps 1 for a set of its own.
    constexpr int first_id = 2;
    if (is_paranoid()) return -EACCES;
    const std::string guid(config.uuid, sizeof config.uuid);
    if (!is_guid(guid)) return -EINVAL;

    const std::lock_guard lock(mutex);
    if (fs::exists(directory_of(guid))) return -EADDRINUSE;
    int id = first_id;
    for (; symlink(guid.c_str(), link_of(id).c_str()) != 0; ++id) {
        if (errno != EEXIST) return -errno;
    }
    std::string registers;
    for (const uint32_t word : user_array<uint32_t>(config.boolean_regs_ptr, size_t{2} * config.n_boolean_regs))
        registers += std::to_string(word) + " ";
    write_attribute(directory_of(guid) / "registers", registers);
    write_attribute(directory_of(guid) / "id", std::to_string(id));
    return id;
}

int remove_metric_set(uint64_t id) {
    if (is_paranoid()) return -EACCES;
    const std::lock_guard lock(mutex);
    const auto guid = metric_set_guid(id);
    if (!guid) return -ENOENT;
    fs::remove_all(directory_of(*guid));
    fs::remove(link_of(id));
    return 0;
}

// Otherwise it is the first three hex digits of the GUID, which differ among Mesa's sets for Tiger Lake.
std::optional<uint32_t> metric_set_key(uint64_t id) {
    const auto guid = metric_set_guid(id);
    if (!guid) return std::nullopt;
    const std::vector<uint32_t> registers = registers_of(*guid);
    if (!registers.empty() && registers[0] == simulated_i915_key_register) return registers[1];
    return std::stoul(guid->substr(0, 3), nullptr, 16);
}

int query_metric_sets(const drm_i915_query_item& item) {
    constexpr int length = sizeof(drm_i915_query_perf_config) + sizeof(drm_i915_perf_oa_config);
    if (item.length == 0) return length;
    if (item.flags != DRM_I915_QUERY_PERF_CONFIG_DATA_FOR_UUID || item.length < length) return -EINVAL;
    auto& request = *reinterpret_cast<drm_i915_query_perf_config*>(item.data_ptr);
    const std::string guid(request.uuid, sizeof request.uuid);
    if (!is_guid(guid) || !fs::exists(directory_of(guid))) return -ENOENT;
    const std::vector<uint32_t> registers = registers_of(guid);
    drm_i915_perf_oa_config config{};
    auto* const stored = reinterpret_cast<void*>(item.data_ptr + offsetof(drm_i915_query_perf_config, data));
    std::memcpy(&config, stored, sizeof config);
    const auto count = static_cast<uint32_t>(registers.size() / 2);
    if (config.n_boolean_regs != 0 && config.n_boolean_regs < count) return -EINVAL;
    if (config.n_boolean_regs != 0) std::ranges::copy(registers, reinterpret_cast<uint32_t*>(config.boolean_regs_ptr));
    config.n_boolean_regs = count;
    config.n_mux_regs = config.n_flex_regs = 0;
    std::memcpy(stored, &config, sizeof config);
    return length;
}

} // namespace i915
