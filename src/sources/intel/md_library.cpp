#include "sources/intel/md_library.hpp"

#include "core/context.hpp"
#include "sources/intel/md_unit.hpp"
#include "sources/shared/counters.hpp"
#include "sources/shared/process_wide.hpp"

namespace gpum::intel {
namespace {

constexpr const char* install_remedy =
    "Install Intel's Metrics Discovery (libigdmd.so.1), or name it in GPUMETRICS_INTEL_MD_LIBRARY.";

std::string file_name() {
    const std::string given = platform::environment("GPUMETRICS_INTEL_MD_LIBRARY");
    return given.empty() ? "libigdmd.so.1" : given;
}

Device describe(const md::AdapterParams& adapter, const std::string& version) {
    return {.id = {{}, 1, adapter.pci_domain, adapter.pci_bus, adapter.pci_device, adapter.pci_function},
            .type = adapter.type == 2 ? GPUM_DEVICE_DISCRETE : GPUM_DEVICE_INTEGRATED,
            .name = "Intel GPU",
            .driver = concat("Metrics Discovery ", version),
            .vendor_id = adapter.vendor_id,
            .product_id = adapter.device_id};
}

} // namespace

std::shared_ptr<MdLibrary> MdLibrary::get() { return ProcessWide<MdLibrary>::get(0); }

MdLibrary::MdLibrary() : library_(file_name().c_str(), platform::DynamicLibrary::Load::for_good) {
    const auto open = library_.find<md::OpenAdapterGroup>("OpenAdapterGroup");
    if (open == nullptr) {
        const std::string cause = library_.error().empty() ? "it has no OpenAdapterGroup" : library_.error();
        state = {GPUM_UNAVAILABLE_NO_LIBRARY, "", concat("Metrics Discovery did not load: ", cause, "."),
                 install_remedy};
        return;
    }
    if (const md::Code code = open(&group_);
        (code != md::Code::ok && code != md::Code::already_open) || group_ == nullptr) {
        group_ = nullptr;
        state = {GPUM_UNAVAILABLE_UNSUPPORTED, "",
                 concat("Metrics Discovery failed to start, with code ", static_cast<uint32_t>(code), "."),
                 "Check that this user may open /dev/dri/renderD*."};
        return;
    }
    const md::GroupParams& params = *group_->params();
    state.library_version = concat(params.major, ".", params.minor, ".", params.build);
    if (params.major != 1 || params.minor < 9) {
        state = {GPUM_UNAVAILABLE_UNSUPPORTED, state.library_version, "It needs Metrics Discovery 1.9 or a later 1.x.",
                 install_remedy};
        return;
    }
    has_prototypes = params.minor >= 13;
    for (uint32_t i = 0; i < params.adapter_count; ++i) {
        md::Adapter* const adapter = group_->adapter(i);
        if (adapter == nullptr) continue;
        devices.push_back(describe(*adapter->params(), state.library_version));
        adapters.push_back(adapter);
    }
}

MdLibrary::~MdLibrary() {
    if (group_ != nullptr) group_->close();
}

std::shared_ptr<Unit> open_md_unit(const Device* device, Probe& state) {
    const std::shared_ptr<MdLibrary> library = MdLibrary::get();
    const auto refuse = [&](Probe why) {
        state = std::move(why);
        state.library_version = library->state.library_version;
        return nullptr;
    };
    if (device != nullptr && device->vendor_id != counters::intel_vendor_id)
        return refuse({GPUM_UNAVAILABLE_NO_DEVICE, "", "It needs an Intel GPU.", "Choose such a device."});
    if (library->state.availability != GPUM_AVAILABLE) return refuse(library->state);
    const auto found = std::ranges::find_if(
        library->devices, [&](const Device& known) { return device != nullptr && is_same_device(known, *device); });
    if (found == library->devices.end()) {
        return refuse({GPUM_UNAVAILABLE_NO_DEVICE, "", "Metrics Discovery does not see such a GPU.",
                       "Check that this user may open /dev/dri/renderD*. From 1.14 it has no GPU before Tiger Lake: "
                       "use vulkan.counters or opengl.intel for those."});
    }
    const auto index = static_cast<size_t>(found - library->devices.begin());
    if (library->adapters[index]->params()->tile_count > 1) {
        return refuse({GPUM_UNAVAILABLE_UNSUPPORTED, "", "This GPU has several tiles, and only one would be measured.",
                       "Use intel.ze."});
    }
    if (const std::optional<Probe> problem = counters::intel_permission_problem(false)) return refuse(*problem);
    try {
        std::shared_ptr<Unit> unit = ProcessWide<MdUnit>::get(index, library, index);
        state = library->state;
        return unit;
    } catch (const Error& error) {
        const bool is_denied = error.code() == GPUM_ERROR_PERMISSION_DENIED;
        return refuse({is_denied ? GPUM_UNAVAILABLE_PERMISSION_DENIED : GPUM_UNAVAILABLE_UNSUPPORTED, "", error.what(),
                       is_denied ? "Run as root, or give the program CAP_PERFMON."
                                 : "A newer Metrics Discovery or kernel may have this GPU's counters."});
    }
}

std::shared_ptr<Unit> md_unit_for_session(Context& context, const std::function<gpum_device_id()>& identify) {
    const std::shared_ptr<MdLibrary> library = MdLibrary::get();
    std::optional<Device> device;
    if (!library->devices.empty()) {
        // The context knows each GPU by both UUID and address, and knows those that are too old for the library.
        const gpum_device_id id = identify();
        const auto lock = context.lock_catalogs();
        if (std::ranges::count(context.devices(), counters::intel_vendor_id, &Device::vendor_id) <= 1)
            device = library->devices.front();
        for (const Device& known : context.devices()) {
            if (is_same_device(known.id, id)) device = known;
        }
    }
    Probe state;
    std::shared_ptr<Unit> unit = open_md_unit(device ? &*device : nullptr, state);
    if (!unit) refuse_to_start(md_name, state);
    if (const std::optional<Probe> problem = counters::intel_permission_problem()) refuse_to_start(md_name, *problem);
    return unit;
}

} // namespace gpum::intel
