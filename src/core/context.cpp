#include "core/context.hpp"

#include "core/base/enum_names.hpp"
#include "core/base/error.hpp"
#include "core/catalog/composite_source.hpp"
#include "core/catalog/selection.hpp"
#include "core/platform/platform.hpp"

namespace gpum {
namespace {

uint32_t default_rank(const Device& device) {
    // Hardware of an unknown type still comes before software.
    if (device.type == GPUM_DEVICE_SOFTWARE) return GPUM_DEVICE_SOFTWARE + 1;
    return device.type == GPUM_DEVICE_OTHER ? uint32_t{GPUM_DEVICE_SOFTWARE} : device.type;
}

// Two drivers may each know only half of a device's identity.
void join_views(Device& known, const Device& other) {
    const gpum_device_id before = known.id;
    if (before.has_pci_address == 0) known.id = other.id;
    std::ranges::copy(has_uuid(before) ? before.uuid : other.id.uuid, known.id.uuid);
}

// "nvidia" covers "nvidia.nvml".
bool covers(const std::string& name, std::string_view provider) {
    return provider == name || provider.starts_with(name + ".");
}

bool is_for_any_type(const gpum_source_desc& desc) {
    return desc.type == GPUM_SOURCE_ANY || desc.type == GPUM_SOURCE_COMPOSITE;
}

bool fits(const ProviderInfo& info, const gpum_source_desc& desc) {
    const bool any_api = desc.graphics_api == GPUM_GRAPHICS_NONE || info.graphics_api == GPUM_GRAPHICS_NONE;
    return (is_for_any_type(desc) || desc.type == info.type || desc.type == info.other_type) &&
           (any_api || desc.graphics_api == info.graphics_api);
}

bool may_match_uris_of(const SelectionTerm& term, std::string_view source) {
    return term.is_pattern() && matches_pattern(term.name.substr(0, term.name.find('*') + 1), source);
}

void check_desc(const gpum_source_desc& desc) {
    check_flags("`categories`", desc.categories, all_categories);
    check_flags("`flags`", desc.flags, GPUM_SOURCE_EXTRA_GROUPS);
    check_enum("`type`", desc.type, names::source_types.size());
    check_enum("`graphics_api`", desc.graphics_api, names::graphics_apis.size());
}

} // namespace

Context::Context(const gpum_context_desc& desc, Providers providers)
    : log_(desc.log_level, desc.log_callback, desc.log_user_data), providers_(std::move(providers)) {
    check_enum("`log_level`", desc.log_level, names::log_levels.size());
    for (const auto& provider : providers_) {
        if (!provider->info().is_simulated) listed_.push_back(provider.get());
    }
    const auto names_any = [this](std::string_view name) {
        return std::ranges::any_of(providers_,
                                   [&](const auto& provider) { return covers(lower(name), provider->info().name); });
    };
    for (const std::string_view name : split(or_empty(desc.disabled_sources), ",")) {
        disabled_.push_back(names_any(name) ? lower(name) : provider_named(name).info().name);
    }
    // The environment is shared with other programs and versions, so a name that is unknown here is no error.
    const std::string from_environment = platform::environment("GPUMETRICS_DISABLE");
    for (const std::string_view name : split(from_environment, ",")) {
        disabled_.push_back(lower(name));
        if (names_any(name)) continue;
        log_.write(GPUM_LOG_WARNING,
                   concat("GPUMETRICS_DISABLE names ", in_quotes(name), ", which is not a built-in source."));
    }
}

bool Context::is_disabled(std::string_view provider) const {
    return std::ranges::any_of(disabled_, [provider](const std::string& name) { return covers(name, provider); });
}

void Context::add_provider(std::unique_ptr<Provider> provider) {
    if (find_provider(provider->info().name) != nullptr) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "There is already a source ", in_quotes(provider->info().name), ".");
    }
    listed_.reserve(listed_.size() + 1);
    listed_.push_back(providers_.emplace_back(std::move(provider)).get());
}

Provider* Context::find_provider(std::string_view name) const {
    const std::string wanted = lower(trim(name));
    const auto found =
        std::ranges::find_if(providers_, [&](const auto& provider) { return provider->info().name == wanted; });
    return found == providers_.end() ? nullptr : found->get();
}

Provider& Context::provider_named(std::string_view name) const {
    if (Provider* provider = find_provider(name)) return *provider;
    std::vector<std::string> known;
    for (const auto& provider : providers_) known.emplace_back(provider->info().name);
    fail(GPUM_ERROR_NOT_FOUND, "There is no source ", in_quotes(name), ". The sources are ", join(known, ", "), ".");
}

std::vector<Device> Context::find_devices(bool loads_graphics) {
    std::vector<Device> found;
    for (Provider* provider : listed_) {
        if (is_disabled(provider->info().name)) continue;
        if (!loads_graphics && provider->info().graphics_api != GPUM_GRAPHICS_NONE) continue;
        for (Device& device : provider->devices()) {
            const auto known =
                std::ranges::find_if(found, [&](const Device& other) { return is_same_device(other, device); });
            if (known == found.end()) {
                found.push_back(std::move(device));
            } else {
                join_views(*known, device);
            }
        }
    }
    std::ranges::stable_sort(found, {}, default_rank);
    return found;
}

const std::vector<Device>& Context::devices() { return devices_ ? *devices_ : devices_.emplace(find_devices(true)); }

const Device* Context::device_for(const Provider& provider, const gpum_device_id& id) {
    if (!provider.info().needs_gpu || is_disabled(provider.info().name)) return nullptr;
    const auto find_in = [&](const std::vector<Device>& known) -> const Device* {
        const auto found = std::ranges::find_if(
            known, [&](const Device& device) { return is_default(id) || is_same_device(id, device.id); });
        return found != known.end() ? &*found : nullptr;
    };
    // Graphics drivers take tens of megabytes, which a program that only reads sensors is spared.
    if (!devices_ && provider.info().graphics_api == GPUM_GRAPHICS_NONE) {
        const Device* const device =
            find_in(sensor_devices_ ? *sensor_devices_ : sensor_devices_.emplace(find_devices(false)));
        if (device != nullptr || is_default(id)) return device;
    }
    if (const Device* const device = find_in(devices()); device != nullptr || is_default(id)) return device;
    fail(GPUM_ERROR_NOT_FOUND, "No GPU has that UUID or PCI address. `gpumetrics doctor` lists the GPUs.");
}

const Probe& Context::probe(Provider& provider, const gpum_device_id& device) {
    const std::pair key(&provider, device_for(provider, device));
    if (const auto known = probes_.find(key); known != probes_.end()) return known->second;
    Probe probe = is_disabled(provider.info().name)
                      ? Probe{.availability = GPUM_UNAVAILABLE_DISABLED,
                              .reason = "It is switched off.",
                              .remedy = "Take it out of GPUMETRICS_DISABLE and the context's `disabled_sources`."}
                      : provider.probe(key.second);
    return probes_.emplace(key, std::move(probe)).first->second;
}

std::shared_ptr<IMetricsSource> Context::open(Provider& provider, const gpum_source_desc& desc) {
    const ProviderInfo info = provider.info();
    if (!fits(info, desc) && desc.type == GPUM_SOURCE_TIME_BASED)
        fail(GPUM_ERROR_INVALID_PARAMETER, "The source ", in_quotes(info.name),
             " is of another type: it does not measure over time.");
    if (!fits(info, desc)) {
        fail(GPUM_ERROR_INVALID_PARAMETER, "The source ", in_quotes(info.name),
             " is for another graphics API, or of another type, than was asked for.");
    }
    if (desc.chip != nullptr && !info.takes_chip)
        fail(GPUM_ERROR_INVALID_PARAMETER, "The source ", in_quotes(info.name),
             " takes no chip. Only NVIDIA's counters do.");
    if (desc.chip != nullptr && trim(desc.chip).empty())
        fail(GPUM_ERROR_INVALID_PARAMETER, "The chip's name is empty.");
    const bool needs_probe = desc.chip == nullptr || is_disabled(info.name);
    if (needs_probe && probe(provider, desc.device).availability != GPUM_AVAILABLE)
        refuse_to_start(info.name, probe(provider, desc.device));
    const Device* device = needs_probe ? device_for(provider, desc.device) : nullptr;
    const CatalogFilter filter{desc.categories != 0 ? desc.categories : all_categories,
                               (desc.flags & GPUM_SOURCE_EXTRA_GROUPS) != 0};
    const gpum_source_type type = is_for_any_type(desc) ? gpum_source_type{GPUM_SOURCE_ANY} : desc.type;
    return std::make_shared<AdapterSource>(
        SourceInfo{info.name, type != GPUM_SOURCE_ANY ? type : info.type, info.graphics_api,
                   device != nullptr ? device->id : gpum_device_id{}, info.is_simulated,
                   device != nullptr ? device->name : "", desc.process_id},
        provider.open({device, desc.process_id, std::string(trim(or_empty(desc.chip))), type}), filter);
}

std::shared_ptr<IMetricsSource> Context::open_composite(const gpum_source_desc& desc) {
    std::vector<const Provider*> named;
    const auto terms = desc.selection != nullptr ? references_in(desc.selection) : std::vector<SelectionTerm>();
    bool only_named = !terms.empty();
    for (const SelectionTerm& term : terms) {
        const bool names_one = !term.source().empty() && !term.source().contains('*');
        if (names_one) named.push_back(&provider_named(term.source()));
        // A built-in formula's inputs have portable names.
        only_named = only_named && names_one && named.back()->info().type != GPUM_SOURCE_DERIVED;
    }

    // Portable names are then meant for the same session as the URIs.
    gpum_source_desc others = desc;
    for (const Provider* provider : named) {
        if (others.graphics_api == GPUM_GRAPHICS_NONE) others.graphics_api = provider->info().graphics_api;
    }

    std::vector<std::shared_ptr<IMetricsSource>> children;
    for (const auto& provider : providers_) {
        const ProviderInfo info = provider->info();
        const bool is_named = std::ranges::contains(named, provider.get());
        const bool is_of_no_use =
            !info.has_portable_names && desc.type == GPUM_SOURCE_TIME_BASED && !terms.empty() &&
            std::ranges::none_of(terms, [&](const SelectionTerm& term) { return may_match_uris_of(term, info.name); });
        const bool is_wanted = !only_named && !is_of_no_use && !info.is_simulated &&
                               info.type != GPUM_SOURCE_ACTIVITY && fits(info, others) &&
                               info.takes_chip == (desc.chip != nullptr);
        if (is_named ||
            (is_wanted && (info.takes_chip || probe(*provider, desc.device).availability == GPUM_AVAILABLE)))
            children.push_back(open(*provider, desc));
    }
    if (children.empty())
        fail(GPUM_ERROR_NO_METRICS, "No source of that kind can start. `gpumetrics doctor` says why.");
    return std::make_shared<CompositeSource>(std::move(children));
}

std::unique_ptr<ActivityFeed> Context::open_activity(std::string_view name) {
    Provider& provider = provider_named(name);
    if (is_disabled(provider.info().name)) refuse_to_start(provider.info().name, probe(provider, {}));
    std::unique_ptr<ActivityFeed> feed = provider.open_activity();
    if (!feed) fail(GPUM_ERROR_INVALID_PARAMETER, "The source ", in_quotes(name), " does not report GPU activity.");
    return feed;
}

std::shared_ptr<IMetricsSource> Context::create_source(const gpum_source_desc& desc) {
    check_desc(desc);
    if (desc.name == nullptr) return open_composite(desc);
    if (desc.type == GPUM_SOURCE_COMPOSITE) fail(GPUM_ERROR_INVALID_PARAMETER, "A composite takes no `name`.");
    return open(provider_named(desc.name), desc);
}

} // namespace gpum
