// They are kept in the device tree and nowhere else: drivers look for them in sysfs, and a child of fork shares it.
#include "i915/metric_sets.hpp"

#include "i915/device_tree.hpp"
#include "i915/settings.hpp"
#include "i915/support.hpp"

#include <algorithm>
#include <cctype>
#include <mutex>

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

std::optional<std::string> metric_set_guid(uint64_t id) {
    std::error_code error;
    const fs::path guid = fs::read_symlink(link_of(id), error);
    return error ? std::nullopt : std::optional(guid.string());
}

} // namespace i915
