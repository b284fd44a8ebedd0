#include "sources/intel/ze_loader.hpp"

#include "sources/intel/ze_unit.hpp"
#include "sources/shared/counters.hpp"
#include "sources/shared/process_wide.hpp"

#include <charconv>
#include <utility>

namespace gpum::intel {
namespace {

constexpr const char* enable_remedy = "Set ZET_ENABLE_METRICS=1 in the environment before the program starts.";

std::string hex(ze::Result result) {
    std::array<char, 8> digits{};
    return "0x" + std::string(digits.data(),
                              std::to_chars(digits.begin(), digits.end(), static_cast<uint32_t>(result), 16).ptr);
}

Probe why_not_started(ze::Result result) {
    if (result == ze::Result::dependency_unavailable) {
        return {GPUM_UNAVAILABLE_NO_LIBRARY, "", "Level Zero's driver lacks a library that its metrics need.",
                "Install Intel's Metrics Discovery (libigdmd.so.1) and Metrics Library (libigdml.so.1)."};
    }
    if (result == ze::Result::insufficient_permissions) {
        return counters::intel_permission_problem(false).value_or(
            Probe{GPUM_UNAVAILABLE_PERMISSION_DENIED, "", "Level Zero denied access to the counters.",
                  "Run as root, or give the program CAP_PERFMON."});
    }
    return {GPUM_UNAVAILABLE_NO_DEVICE, "", concat("Level Zero found no driver that works (", hex(result), ")."),
            "Install Intel's compute runtime (libze_intel_gpu.so.1), and check that this user may open "
            "/dev/dri/renderD*."};
}

} // namespace

ZeLoader::ZeLoader(bool is_started) {
    const char* missing = nullptr;
#define GPUM_LOAD(name, ...)                               \
    call.name = library_.find<decltype(call.name)>(#name); \
    if (call.name == nullptr) missing = #name;
    GPUM_ZE_PROGRAMMABLE_FUNCTIONS(GPUM_LOAD)
    has_programmables = std::exchange(missing, nullptr) == nullptr;
    GPUM_ZE_FUNCTIONS(GPUM_LOAD)
#undef GPUM_LOAD
    if (missing != nullptr) {
        const std::string cause = library_.error().empty() ? concat("it has no ", missing) : library_.error();
        state = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("Level Zero's loader did not load: ", cause, "."),
                 "Install it, in version 1.8 or later (libze1 on Debian and Ubuntu)."};
        return;
    }
    // The driver reads it once, and a library may not change the environment.
    if (!is_started && platform::environment("ZET_ENABLE_METRICS") != "1") {
        state = {GPUM_UNAVAILABLE_DISABLED, "", "Level Zero's metrics are switched off.", enable_remedy};
        return;
    }
    // For every kind of driver, since the first call decides which the application can have.
    if (const ze::Result result = is_started ? ze::Result::success : call.zeInit(0); result != ze::Result::success) {
        state = why_not_started(result);
        return;
    }
    const auto list_drivers = [this](ze::Handle, uint32_t* count, ze::Handle* out) {
        return call.zeDriverGet(count, out);
    };
    for (const ze::Handle driver : handles_from(list_drivers, nullptr)) {
        for (const ze::Handle device : handles_from(call.zeDeviceGet, driver)) {
            add(driver, device, false);
            for (const ze::Handle tile : handles_from(call.zeDeviceGetSubDevices, device)) add(driver, tile, true);
        }
    }
}

void ZeLoader::add(ze::Handle driver, ze::Handle handle, bool is_part) {
    ze::DeviceProperties properties{};
    if (call.zeDeviceGetProperties(handle, &properties) != ze::Result::success || properties.type != ze::device_gpu ||
        properties.vendor_id != counters::intel_vendor_id)
        return;
    uint32_t version = 0;
    call.zeDriverGetApiVersion(driver, &version);
    Gpu gpu{.driver = driver,
            .handle = handle,
            .is_part = is_part,
            .version = concat(version >> 16U, ".", version & 0xFFFFU)};
    gpu.device = {.type = (properties.flags & ze::device_is_integrated) != 0 ? GPUM_DEVICE_INTEGRATED
                                                                             : GPUM_DEVICE_DISCRETE,
                  .name = text_of(properties.name),
                  .driver = concat("Level Zero ", gpu.version),
                  .vendor_id = properties.vendor_id,
                  .product_id = properties.device_id};
    if (ze::PciProperties pci{}; call.zeDevicePciGetPropertiesExt(handle, &pci) == ze::Result::success)
        gpu.device.id = {{}, 1, pci.domain, pci.bus, pci.device, pci.function};
    std::ranges::copy(properties.uuid, gpu.device.id.uuid);
    // In a flat hierarchy each tile is a device of its own, at the same address.
    gpu.tile = static_cast<uint32_t>(std::ranges::count_if(
        gpus, [&](const Gpu& other) { return other.is_part == is_part && is_same_device(other.device, gpu.device); }));
    gpus.push_back(std::move(gpu));
}

void check(ze::Result result, std::string_view call) {
    switch (result) {
    case ze::Result::success: return;
    case ze::Result::device_lost: fail(GPUM_ERROR_DEVICE_LOST, call, " found the device lost.");
    case ze::Result::out_of_host_memory:
    case ze::Result::out_of_device_memory: fail(GPUM_ERROR_OUT_OF_MEMORY, call, " ran out of memory.");
    case ze::Result::insufficient_permissions:
        fail(GPUM_ERROR_PERMISSION_DENIED, why_not_started(result).reason, " ", why_not_started(result).remedy);
    case ze::Result::unsupported_feature: fail(GPUM_ERROR_UNSUPPORTED, "The driver does not support ", call, ".");
    default: fail(GPUM_ERROR_FAILED, call, " failed with ", hex(result), ".");
    }
}

std::shared_ptr<Unit> open_ze_unit(const std::shared_ptr<const ZeLoader>& loader, const ZeLoader::Gpu& gpu,
                                   Probe& state) {
    ze::Result result{};
    std::shared_ptr<Unit> unit;
    handles_from(loader->call.zetMetricGroupGet, gpu.handle, &result);
    if (const std::optional<Probe> problem = counters::intel_permission_problem(false)) {
        state = *problem;
    } else if (result == ze::Result::dependency_unavailable || result == ze::Result::insufficient_permissions) {
        state = why_not_started(result);
    } else if (unit = ProcessWide<ZeUnit>::get(reinterpret_cast<uintptr_t>(gpu.handle), loader, gpu);
               unit->sets.empty()) {
        unit.reset();
        state = {GPUM_UNAVAILABLE_UNSUPPORTED, "", "Level Zero lists no counters for this GPU.",
                 concat(enable_remedy, " The driver also needs libigdmd.so.1 and libigdml.so.1.")};
    } else {
        state = {};
    }
    state.library_version = gpu.version;
    return unit;
}

} // namespace gpum::intel
