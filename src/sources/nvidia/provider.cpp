#include "sources/nvidia/provider.hpp"

#include "sources/nvidia/activity.hpp"
#include "sources/nvidia/counter_catalog.hpp"
#include "sources/nvidia/nvml_source.hpp"
#include "sources/nvidia/pm_source.hpp"
#include "sources/nvidia/range_session.hpp"

namespace gpum::nvidia {
namespace {

// Each is loaded when it is first needed.
class Libraries {
public:
    const std::shared_ptr<const Nvml>& nvml() { return nvml_ ? nvml_ : nvml_ = std::make_shared<const Nvml>(); }
    const std::shared_ptr<const Cupti>& cupti() {
        return cupti_ ? cupti_ : cupti_ = std::make_shared<const Cupti>(Cupti::Use::with_driver);
    }

private:
    std::shared_ptr<const Nvml> nvml_;
    std::shared_ptr<const Cupti> cupti_;
};

class NvmlProvider final : public Provider {
public:
    NvmlProvider(std::shared_ptr<Libraries> libraries, SystemRoots roots)
        : libraries_(std::move(libraries)), roots_(std::move(roots)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {"nvidia.nvml", "Load, memory, clocks, power and temperature, through NVML", GPUM_SOURCE_TIME_BASED};
    }

    std::vector<Device> devices() override {
        std::vector<Device> found;
        for (const Nvml::Gpu& gpu : libraries_->nvml()->gpus) found.push_back(gpu.device);
        return found;
    }

    Probe probe(const Device* device) override { return libraries_->nvml()->probe(device); }
    std::unique_ptr<Adapter> open(const Target& target) override {
        return make_nvml_adapter(libraries_->nvml(), roots_, target);
    }

private:
    std::shared_ptr<Libraries> libraries_;
    SystemRoots roots_;
};

class CountersProvider final : public Provider {
public:
    CountersProvider(std::shared_ptr<Libraries> libraries, uint32_t profiler)
        : libraries_(std::move(libraries)), profiler_(profiler) {}

    [[nodiscard]] ProviderInfo info() const override {
        const bool is_sampled = profiler_ == cupti::pm_sampling;
        return {.name = is_sampled ? "nvidia.pm" : range_source_name,
                .description = is_sampled ? "Hardware counters over time, through CUPTI"
                                          : "Hardware counters per CUDA scope, through CUPTI",
                .type = is_sampled ? GPUM_SOURCE_TIME_BASED : GPUM_SOURCE_VENDOR_QUERY,
                .takes_chip = true};
    }

    Probe probe(const Device* device) override {
        if (libraries_->nvml()->find(device) == nullptr) {
            return {GPUM_UNAVAILABLE_NO_DEVICE, "", "It needs an NVIDIA GPU on NVIDIA's own driver.",
                    "Choose such a device, or name a chip (--chip GH100) to list and plan its counters."};
        }
        const Cupti& library = *libraries_->cupti();
        if (library.state.availability != GPUM_AVAILABLE) return library.state;
        const std::optional<size_t> index = library.device_index(device->id);
        const std::string& version = library.state.library_version;
        if (!index)
            return {GPUM_UNAVAILABLE_NO_DEVICE, version, "CUDA does not see this GPU.", "Check CUDA_VISIBLE_DEVICES."};
        try {
            cupti::Result result{};
            library.available_counters(cupti::PmGetCounters{.device_index = *index}, result);
            Cupti::check(result, cupti::PmGetCounters::symbol);
        } catch (const Error& error) {
            // Counters that are busy now may be free later.
            if (error.code() == GPUM_ERROR_PERMISSION_DENIED)
                return {GPUM_UNAVAILABLE_PERMISSION_DENIED, version, "This user may not read the counters.",
                        error.what()};
            if (error.code() == GPUM_ERROR_UNSUPPORTED && profiler_ == cupti::pm_sampling)
                return {GPUM_UNAVAILABLE_UNSUPPORTED, version, "This GPU has no PM sampling.", error.what()};
        }
        return library.state;
    }

    std::unique_ptr<Adapter> open(const Target& target) override {
        if (!target.chip.empty())
            return std::make_unique<CounterAdapter<Adapter>>(offline_chip(profiler_, target.chip));
        const std::shared_ptr<const Cupti>& library = libraries_->cupti();
        const size_t index = library->device_index(target.device->id).value_or(0);
        Chip chip{library, profiler_, library->chip_of(index)};
        if (profiler_ == cupti::range_profiler) return std::make_unique<CounterAdapter<Adapter>>(std::move(chip));
        cupti::Result result{};
        chip.available_counters = library->available_counters(cupti::PmGetCounters{.device_index = index}, result);
        const auto is_lost = [nvml = libraries_->nvml(), gpu = libraries_->nvml()->find(target.device)->handle] {
            return nvml->is_lost(gpu);
        };
        return make_pm_adapter(std::move(chip), {index, is_lost});
    }

private:
    std::shared_ptr<Libraries> libraries_;
    uint32_t profiler_;
};

class ActivityProvider final : public Provider {
public:
    explicit ActivityProvider(std::shared_ptr<Libraries> libraries) : libraries_(std::move(libraries)) {}

    [[nodiscard]] ProviderInfo info() const override {
        return {activity_source_name, "CUDA kernels, copies and memsets on the timeline, through CUPTI",
                GPUM_SOURCE_ACTIVITY};
    }

    Probe probe(const Device* device) override {
        if (libraries_->nvml()->find(device) != nullptr) return Cupti(Cupti::Use::tracing).state;
        return {GPUM_UNAVAILABLE_NO_DEVICE, "", "It needs an NVIDIA GPU on NVIDIA's own driver.",
                "Choose such a device."};
    }

    std::unique_ptr<Adapter> open(const Target& /*target*/) override {
        fail(GPUM_ERROR_NO_METRICS, "The source ", in_quotes(activity_source_name),
             " has no metrics. Name it in a timeline's `activity`.");
    }

    std::unique_ptr<ActivityFeed> open_activity() override { return make_activity_feed(Cupti(Cupti::Use::tracing)); }

private:
    std::shared_ptr<Libraries> libraries_;
};

} // namespace

void add_providers(Providers& providers, const SystemRoots& roots) {
    const auto libraries = std::make_shared<Libraries>();
    providers.push_back(std::make_unique<NvmlProvider>(libraries, roots));
    providers.push_back(std::make_unique<CountersProvider>(libraries, cupti::range_profiler));
    providers.push_back(std::make_unique<CountersProvider>(libraries, cupti::pm_sampling));
    providers.push_back(std::make_unique<ActivityProvider>(libraries));
}

} // namespace gpum::nvidia
