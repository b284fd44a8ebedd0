#include "sources/intel/provider.hpp"

#include "sources/intel/md_library.hpp"
#include "sources/intel/sampling.hpp"
#include "sources/intel/ze_loader.hpp"
#include "sources/shared/counters.hpp"

namespace gpum::intel {
namespace {

class UnitProvider : public Provider {
public:
    Probe probe(const Device* device) final {
        Probe state;
        // Opening one takes many milliseconds, and a source is likely to follow.
        std::shared_ptr<Unit> unit = open_unit(device, state);
        if (unit && !std::ranges::contains(units_, unit)) units_.push_back(std::move(unit));
        return state;
    }

    std::unique_ptr<Adapter> open(const Target& target) final {
        Probe state;
        std::shared_ptr<Unit> unit = open_unit(target.device, state);
        if (!unit) refuse_to_start(info().name, state);
        const Uses uses = (target.type != GPUM_SOURCE_VENDOR_QUERY ? use::stream : 0) |
                          (target.type != GPUM_SOURCE_TIME_BASED ? use::queries : 0);
        return make_sampling_adapter(std::move(unit), uses);
    }

protected:
    static ProviderInfo info_of(const char* name, const char* description) {
        return {.name = name,
                .description = description,
                .type = GPUM_SOURCE_TIME_BASED,
                .other_type = GPUM_SOURCE_VENDOR_QUERY,
                .has_portable_names = false};
    }

private:
    virtual std::shared_ptr<Unit> open_unit(const Device* device, Probe& state) = 0;

    std::vector<std::shared_ptr<Unit>> units_;
};

class MdProvider final : public UnitProvider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return info_of(md_name, "Hardware counters over time, or per GL or Vulkan scope, through Metrics Discovery");
    }
    std::vector<Device> devices() override { return MdLibrary::get()->devices; }

private:
    std::shared_ptr<Unit> open_unit(const Device* device, Probe& state) override { return open_md_unit(device, state); }
};

class ZeProvider final : public UnitProvider {
public:
    [[nodiscard]] ProviderInfo info() const override {
        return info_of(ze_name, "Hardware counters over time, or per compute scope, through Level Zero");
    }

    std::vector<Device> devices() override {
        std::vector<Device> found;
        for (const ZeLoader::Gpu& gpu : loader()->gpus) {
            if (!gpu.is_part) found.push_back(gpu.device);
        }
        return found;
    }

private:
    const std::shared_ptr<const ZeLoader>& loader() {
        return loader_ ? loader_ : loader_ = std::make_shared<const ZeLoader>();
    }

    std::shared_ptr<Unit> open_unit(const Device* device, Probe& state) override {
        state = loader()->state;
        const std::vector<ZeLoader::Gpu>& gpus = loader()->gpus;
        const auto is_it = [device](const ZeLoader::Gpu& gpu) {
            return device != nullptr && !gpu.is_part && is_same_device(gpu.device, *device);
        };
        if (device != nullptr && device->vendor_id != counters::intel_vendor_id) {
            state = {GPUM_UNAVAILABLE_NO_DEVICE, "", "It needs an Intel GPU.", "Choose such a device."};
        } else if (std::ranges::count_if(gpus, is_it) == 1) {
            return open_ze_unit(loader(), *std::ranges::find_if(gpus, is_it), state);
        } else if (std::ranges::any_of(gpus, is_it)) {
            state = {GPUM_UNAVAILABLE_UNSUPPORTED, "",
                     "Level Zero shows this GPU's tiles one by one, so none is all of it.",
                     "Set ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE."};
        } else if (state.availability == GPUM_AVAILABLE) {
            state = {GPUM_UNAVAILABLE_NO_DEVICE, "", "Level Zero does not see such a GPU.",
                     "Install Intel's compute runtime (libze_intel_gpu.so.1), and check ZE_AFFINITY_MASK."};
        }
        return nullptr;
    }

    std::shared_ptr<const ZeLoader> loader_;
};

} // namespace

void add_providers(Providers& providers) {
    providers.push_back(std::make_unique<MdProvider>());
    providers.push_back(std::make_unique<ZeProvider>());
}

} // namespace gpum::intel
