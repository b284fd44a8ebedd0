// Finds GPUs and their catalogues through contexts of its own, for tools that have none.
#include "sources/opengl/provider.hpp"

#include "sources/opengl/counters.hpp"
#include "sources/opengl/headless.hpp"
#include "sources/opengl/queries.hpp"
#include "sources/shared/counters.hpp"

#include <cstdio>

namespace gpum::opengl {
namespace {

struct Gpu {
    uint32_t index = 0;
    Device device;
    std::vector<GroupSpec> groups;
    std::array<Probe, vendors.size()> counters;
};

void add_pci_identity(Device& device, std::string_view drm_file) {
    const std::string events = platform::read_small_file(
        concat("/sys/class/drm/", drm_file.substr(drm_file.rfind('/') + 1), "/device/uevent"));
    gpum_device_id& id = device.id;
    for (const std::string_view line : split(events, "\n")) {
        const std::string text(line);
        // NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): a line that does not match is passed over
        if (std::sscanf(text.c_str(), "PCI_SLOT_NAME=%x:%x:%x.%x", &id.pci_domain, &id.pci_bus, &id.pci_device,
                        &id.pci_function) == 4)
            id.has_pci_address = 1;
        static_cast<void>(std::sscanf(text.c_str(), "PCI_ID=%x:%x", &device.vendor_id, &device.product_id));
        // NOLINTEND(bugprone-unchecked-string-to-number-conversion)
    }
}

Device identify(const HeadlessGpu& gpu) {
    const Driver& driver = *gpu.driver;
    const bool is_software = driver.renderer.starts_with("llvmpipe") || driver.renderer.starts_with("softpipe") ||
                             driver.needs_flush_to_time;
    Device device{.id = driver.device_id(),
                  .type = is_software ? GPUM_DEVICE_SOFTWARE : GPUM_DEVICE_OTHER,
                  .name = driver.renderer,
                  .driver = driver.is_es ? driver.version : concat("OpenGL ", driver.version)};
    if (!gpu.drm_file.empty() && !is_software) add_pci_identity(device, gpu.drm_file);
    // Anything but zeros, which would mean the default GPU.
    if (is_default(device.id))
        std::ranges::copy(concat("gl", gpu.index, " ", device.name).substr(0, sizeof device.id.uuid), device.id.uuid);
    return device;
}

// What the providers know.
class Discovery {
public:
    const std::vector<Gpu>& gpus() {
        if (state_) return gpus_;
        gpus_.clear();
        state_ = visit_headless({}, [this](const HeadlessGpu& found) {
            Gpu& gpu = gpus_.emplace_back(
                Gpu{found.index, identify(found), make_query_adapter(found.driver, GPUM_GL_COUNT)->groups()});
            for (size_t i = 0; i < vendors.size(); ++i) gpu.counters[i] = probe_counters(vendors[i], *found.driver);
        });
        return gpus_;
    }

    const Gpu* find(const Device* device) {
        for (const Gpu& gpu : gpus()) {
            if (device != nullptr && is_same_device(gpu.device, *device)) return &gpu;
        }
        return nullptr;
    }

    Probe probe(const Device* device) {
        const bool is_found = find(device) != nullptr;
        Probe state = state_.value_or(Probe{});
        if (is_found || state.availability != GPUM_AVAILABLE) return state;
        return {GPUM_UNAVAILABLE_NO_DEVICE, state.library_version, "No EGL driver has this GPU.",
                "Install its OpenGL driver."};
    }

private:
    std::optional<Probe> state_;
    std::vector<Gpu> gpus_;
};

class QueriesProvider final : public Provider {
public:
    explicit QueriesProvider(std::shared_ptr<Discovery> discovery) : discovery_(std::move(discovery)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {source_name, "GPU time, pipeline statistics and samples passed, per scope", GPUM_SOURCE_API_QUERY,
                GPUM_GRAPHICS_OPENGL};
    }

    std::vector<Device> devices() override {
        std::vector<Device> devices;
        for (const Gpu& gpu : discovery_->gpus()) devices.push_back(gpu.device);
        return devices;
    }

    Probe probe(const Device* device) override { return discovery_->probe(device); }
    std::unique_ptr<Adapter> open(const Target& target) override {
        return std::make_unique<counters::Listing>(discovery_->find(target.device)->groups, PassRules{});
    }

private:
    std::shared_ptr<Discovery> discovery_;
};

class VendorProvider final : public Provider {
public:
    VendorProvider(std::shared_ptr<Discovery> discovery, size_t vendor)
        : discovery_(std::move(discovery)), vendor_(vendor) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {vendors[vendor_].source, vendors[vendor_].description, GPUM_SOURCE_API_QUERY, GPUM_GRAPHICS_OPENGL};
    }

    Probe probe(const Device* device) override {
        const Gpu* const gpu = discovery_->find(device);
        Probe state = gpu != nullptr ? gpu->counters[vendor_] : discovery_->probe(device);
        state.library_version = discovery_->probe(device).library_version;
        return state;
    }

    // Not at discovery: a driver may have 15,000 counters.
    std::unique_ptr<Adapter> open(const Target& target) override {
        std::unique_ptr<Adapter> listing;
        const Probe state = visit_headless(discovery_->find(target.device)->index, [&](const HeadlessGpu& gpu) {
            const std::unique_ptr<CounterApi> api = vendors[vendor_].open(*gpu.driver);
            listing = std::make_unique<counters::Listing>(std::move(api->groups), api->rules);
        });
        if (!listing) refuse_to_start(vendors[vendor_].source, state);
        return listing;
    }

private:
    std::shared_ptr<Discovery> discovery_;
    size_t vendor_;
};

} // namespace

void add_providers(Providers& providers) {
    const auto discovery = std::make_shared<Discovery>();
    providers.push_back(std::make_unique<QueriesProvider>(discovery));
    for (size_t i = 0; i < vendors.size(); ++i) providers.push_back(std::make_unique<VendorProvider>(discovery, i));
}

} // namespace gpum::opengl
