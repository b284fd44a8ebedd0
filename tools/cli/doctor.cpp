#include "commands.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cstdio>
#include <iostream>

namespace cli {
namespace {

std::string hex(uint32_t number, int digits) {
    std::array<char, 16> text{};
    std::snprintf(text.data(), text.size(), "%0*x", digits, number);
    return text.data();
}

std::string uuid_of(const gpum_device_id& id) {
    std::string uuid;
    for (size_t i = 0; i < std::size(id.uuid); ++i)
        uuid += (i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "") + hex(id.uuid[i], 2);
    return uuid;
}

Json json_of(const gpum_device_info& device, size_t index) {
    return {{"index", index},
            {"name", device.name},
            {"type", gpum_device_type_string(device.type)},
            {"driver", device.driver},
            {"uuid", uuid_of(device.id)},
            {"pci_address", device.id.has_pci_address != 0 ? Json(identity_of(device.id)) : Json()},
            {"vendor_id", device.vendor_id},
            {"product_id", device.product_id}};
}

Json json_of(const gpum_provider_info& provider) {
    return {{"name", provider.name},
            {"available", provider.availability == GPUM_AVAILABLE},
            {"state", gpum_availability_string(provider.availability)},
            {"reason", or_null(provider.reason)},
            {"remedy", or_null(provider.remedy)},
            {"library_version", or_null(provider.library_version)},
            {"type", gpum_source_type_string(provider.type)},
            {"graphics_api", gpum_graphics_api_string(provider.graphics_api)},
            {"description", provider.description}};
}

} // namespace

std::string identity_of(const gpum_device_id& id) {
    if (id.has_pci_address == 0) return uuid_of(id);
    return hex(id.pci_domain, 4) + ":" + hex(id.pci_bus, 2) + ":" + hex(id.pci_device, 2) + "." +
           hex(id.pci_function, 1);
}

gpum_device_id chosen_device(const gpumetrics::Context& context, const CommonOptions& common) {
    if (!common.device) return {};
    const std::vector<gpum_device_info> devices = context.devices();
    if (*common.device >= devices.size()) {
        throw UsageError("There is no device " + std::to_string(*common.device) + ". `gpumetrics doctor` lists the " +
                         std::to_string(devices.size()) + " that there are.");
    }
    return devices[*common.device].id;
}

void mention_unavailable_sources(const gpumetrics::Context& context, const CommonOptions& common,
                                 gpum_source_type type) {
    if (common.chip) return;
    std::string last_reason;
    for (const gpum_provider_info& provider : context.providers(chosen_device(context, common))) {
        // Most machines lack one sensor source or the other, which matters only to someone who is sampling.
        const bool is_for_sensors = provider.graphics_api == GPUM_GRAPHICS_NONE;
        if (type == GPUM_SOURCE_TIME_BASED ? provider.type != type : is_for_sensors) continue;
        // No GPU has every vendor's extension, and an API's sources fail together.
        if (provider.availability == GPUM_AVAILABLE) continue;
        if (provider.availability == GPUM_UNAVAILABLE_UNSUPPORTED && !is_for_sensors) continue;
        if (std::exchange(last_reason, provider.reason) == provider.reason) continue;
        std::cerr << "gpumetrics: The source '" << provider.name << "' is left out. " << provider.reason << '\n';
    }
}

void doctor(const gpumetrics::Context& context, const CommonOptions& common) {
    Json devices = Json::array();
    for (const gpum_device_info& device : context.devices()) devices.push_back(json_of(device, devices.size()));
    Json sources = Json::array();
    for (const gpum_provider_info& provider : context.providers(chosen_device(context, common)))
        sources.push_back(json_of(provider));

    if (common.format == Format::json) {
        print_json({{"version", gpum_version_string()}, {"devices", devices}, {"sources", sources}});
        return;
    }
    if (common.format != Format::table) {
        print_rows(sources, common.format, {},
                   {"name", "available", "state", "reason", "remedy", "library_version", "type", "graphics_api",
                    "description"});
        return;
    }

    std::cout << "gpumetrics " << gpum_version_string() << "\n\nDevices" << (devices.empty() ? ": none\n" : "\n");
    if (!devices.empty()) print_rows(devices, Format::table, {"index", "name", "type", "driver"}, {});
    std::cout << "\nSources\n";
    print_rows(sources, Format::table, {"name", "state", "library_version", "description"}, {});
    for (const Json& source : sources) {
        if (source.at("available").get<bool>()) continue;
        std::cout << '\n';
        print_table(
            {{text_of(source.at("name")) + ":", text_of(source.at("reason"))}, {"", text_of(source.at("remedy"))}});
    }
}

} // namespace cli
