#pragma once

#include "core/base/log.hpp"
#include "core/base/name_table.hpp"
#include "core/catalog/adapter_source.hpp"
#include "core/catalog/provider.hpp"

#include <map>

namespace gpum {

// Owns the providers, the devices that they found, interned names and the log.
class Context {
public:
    Context(const gpum_context_desc& desc, Providers providers);

    Log& log() { return log_; }
    [[nodiscard]] const std::shared_ptr<NameTable>& names() const { return names_; }
    [[nodiscard]] bool is_disabled(std::string_view provider) const;

    // Hold this for the calls below, and for any call on a source that users can reach.
    [[nodiscard]] std::unique_lock<std::mutex> lock_catalogs() { return std::unique_lock(catalog_mutex_); }

    // The default GPU comes first.
    const std::vector<Device>& devices();
    [[nodiscard]] std::span<Provider* const> listed_providers() const { return listed_; }
    const Probe& probe(Provider& provider, const gpum_device_id& device);
    std::shared_ptr<IMetricsSource> create_source(const gpum_source_desc& desc);
    std::unique_ptr<ActivityFeed> open_activity(std::string_view name);
    [[nodiscard]] Provider& provider_named(std::string_view name) const;
    void add_provider(std::unique_ptr<Provider> provider);

private:
    [[nodiscard]] Provider* find_provider(std::string_view name) const;
    std::vector<Device> find_devices(bool loads_graphics);
    const Device* device_for(const Provider& provider, const gpum_device_id& id);
    std::shared_ptr<IMetricsSource> open(Provider& provider, const gpum_source_desc& desc);
    std::shared_ptr<IMetricsSource> open_composite(const gpum_source_desc& desc);

    Log log_;
    std::shared_ptr<NameTable> names_ = std::make_shared<NameTable>();
    Providers providers_;
    std::vector<Provider*> listed_;
    std::vector<std::string> disabled_;

    std::mutex catalog_mutex_;
    std::optional<std::vector<Device>> devices_;
    std::optional<std::vector<Device>> sensor_devices_; // Those that are found without a graphics driver.
    std::map<std::pair<const Provider*, const Device*>, Probe> probes_;
};

} // namespace gpum
