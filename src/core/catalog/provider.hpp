#pragma once

#include "core/base/error.hpp"
#include "core/catalog/activity.hpp"
#include "core/catalog/adapter.hpp"
#include "core/catalog/device.hpp"

#include <memory>

namespace gpum {

struct ProviderInfo {
    const char* name = "";
    const char* description = "";
    gpum_source_type type = GPUM_SOURCE_ANY;
    gpum_graphics_api graphics_api = GPUM_GRAPHICS_NONE;
    bool needs_gpu = true;
    bool is_simulated = false;
    bool takes_chip = false; // Such a provider is slow to load, so a composite has it only when asked.
    gpum_source_type other_type = GPUM_SOURCE_ANY; // If it can be of a second.
    bool has_portable_names = true; // If not, a sampler's source is spared opening it for a selection of those.
};

// Where the kernel's files are.
struct SystemRoots {
    // Fails if one that is given is not a folder.
    explicit SystemRoots(const gpum_context_desc& desc);

    std::string procfs = "/proc";
    std::string sysfs = "/sys";
};

// What a source is to measure.
struct Target {
    const Device* device = nullptr;
    uint32_t process_id = 0;                 // 0 for this process.
    std::string chip;                        // In place of a device.
    gpum_source_type type = GPUM_SOURCE_ANY; // For a provider of two.
};

struct Probe {
    gpum_availability availability = GPUM_AVAILABLE;
    std::string library_version;
    std::string reason;
    std::string remedy;
};

// With the probe's reason and remedy.
[[noreturn]] inline void refuse_to_start(std::string_view source, const Probe& state) {
    fail(state.availability == GPUM_UNAVAILABLE_PERMISSION_DENIED ? GPUM_ERROR_PERMISSION_DENIED
                                                                  : GPUM_ERROR_UNSUPPORTED,
         "The source ", in_quotes(source), " cannot start. ", state.reason, " ", state.remedy);
}

// One kind of source. A context has one of each, and calls it under its lock. Creating it touches no driver.
class Provider {
public:
    virtual ~Provider() = default;

    [[nodiscard]] virtual ProviderInfo info() const = 0;
    // The GPUs that its driver sees.
    virtual std::vector<Device> devices() { return {}; }
    // `device` is null if the provider needs no GPU, or the machine has none.
    virtual Probe probe(const Device* device) = 0;
    // Called only after a probe that found it available, or for a chip.
    virtual std::unique_ptr<Adapter> open(const Target& target) = 0;
    // Null if it reports none. Fails, with the remedy, if it cannot start.
    virtual std::unique_ptr<ActivityFeed> open_activity() { return nullptr; }
};

using Providers = std::vector<std::unique_ptr<Provider>>;

} // namespace gpum
