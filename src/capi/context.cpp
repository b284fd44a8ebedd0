#include "capi/call.hpp"
#include "sources/registry.hpp"

using namespace gpum;
using namespace gpum::capi;

uint32_t gpum_abi_version(void) { return GPUM_ABI_MAJOR << 16U | GPUM_ABI_MINOR; }

const char* gpum_version_string(void) { return GPUM_VERSION; }

uint32_t gpum_handle_is_alive(uint64_t handle_id) { return is_alive(handle_id) ? 1 : 0; }

double gpum_value_to_double(uint64_t value, gpum_storage storage, gpum_status status) {
    return to_double({value, status}, storage);
}

gpum_result gpum_context_create(const gpum_context_desc* desc, gpum_context* out_context) {
    return guarded(__func__, [&](Call& call) {
        gpum_context& out = output(out_context, "out_context");
        const gpum_context_desc given = optional_struct(desc, "desc");
        call.context = std::make_shared<Context>(given, make_providers(SystemRoots(given)));
        out = call.add<gpum_context>(call.context);
    });
}

gpum_result gpum_context_destroy(gpum_context context) {
    return guarded(__func__, [&](Call& call) { call.remove(context)->log().detach(); });
}

gpum_result gpum_context_copy_last_error(gpum_context context, char* buffer, uint32_t capacity) {
    return guarded(__func__, [&](Call& call) {
        const std::string message = call.get(context)->log().last_error();
        required(buffer, "buffer");
        if (capacity == 0) fail(GPUM_ERROR_INVALID_PARAMETER, "`capacity` is 0.");
        const std::string_view fitting = utf8_prefix(message, capacity - 1);
        *std::ranges::copy(fitting, buffer).out = '\0';
        return fitting.size() == message.size() ? GPUM_SUCCESS : GPUM_INCOMPLETE;
    });
}

gpum_result gpum_name_intern(gpum_context context, const char* text, gpum_name* out_name) {
    return guarded(__func__, [&](Call& call) {
        gpum_name& out = output(out_name, "out_name");
        NameTable& names = *call.get(context)->names();
        out.id = names.id_of(names.intern(required(text, "text")));
    });
}

gpum_result gpum_device_count(gpum_context context, uint32_t* out_count) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = output(out_count, "out_count");
        const auto lock = call.get(context)->lock_catalogs();
        out = static_cast<uint32_t>(call.context->devices().size());
    });
}

gpum_result gpum_device_get_info(gpum_context context, uint32_t index, gpum_device_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const auto lock = call.get(context)->lock_catalogs();
        check_index("Device", index, call.context->devices().size());
        const Device& device = call.context->devices()[index];
        out.set({.type = device.type,
                 .id = device.id,
                 .name = device.name.c_str(),
                 .driver = device.driver.c_str(),
                 .vendor_id = device.vendor_id,
                 .product_id = device.product_id});
    });
}

gpum_result gpum_provider_count(gpum_context context, uint32_t* out_count) {
    return guarded(__func__, [&](Call& call) {
        uint32_t& out = output(out_count, "out_count");
        out = static_cast<uint32_t>(call.get(context)->listed_providers().size());
    });
}

gpum_result gpum_provider_probe(gpum_context context, uint32_t index, const gpum_device_id* device,
                                gpum_provider_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        const auto lock = call.get(context)->lock_catalogs();
        check_index("Provider", index, call.context->listed_providers().size());
        Provider& provider = *call.context->listed_providers()[index];
        const ProviderInfo info = provider.info();
        const Probe& probe = call.context->probe(provider, device != nullptr ? *device : gpum_device_id{});
        out.set({.availability = probe.availability,
                 .type = info.type,
                 .graphics_api = info.graphics_api,
                 .name = info.name,
                 .description = info.description,
                 .library_version = probe.library_version.c_str(),
                 .reason = probe.reason.c_str(),
                 .remedy = probe.remedy.c_str()});
    });
}
