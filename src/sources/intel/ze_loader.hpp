#pragma once

#include "core/platform/platform.hpp"
#include "sources/intel/unit.hpp"
#include "sources/intel/ze_api.hpp"

namespace gpum::intel {

// Level Zero's loader, and its GPUs.
class ZeLoader {
public:
    struct Gpu {
        ze::Handle driver = nullptr;
        ze::Handle handle = nullptr;
        Device device;
        uint32_t tile = 0;
        bool is_part = false; // A tile of one that is listed whole.
        std::string version;
    };

    // It starts Level Zero only if the environment has metrics switched on, or the application has started it.
    explicit ZeLoader(bool is_started = false);

    ze::Functions call;
    Probe state;
    bool has_programmables = true;
    std::vector<Gpu> gpus;

private:
    void add(ze::Handle driver, ze::Handle handle, bool is_part);

    platform::DynamicLibrary library_{"libze_loader.so.1", platform::DynamicLibrary::Load::for_good};
};

// Fails, with the matching code, unless it is a success.
void check(ze::Result result, std::string_view call);

// Level Zero's two-call idiom. Empty after a failure, which is left in `result`.
template <class List> std::vector<ze::Handle> handles_from(List list, ze::Handle owner, ze::Result* result = nullptr) {
    uint32_t count = 0;
    ze::Result outcome = list(owner, &count, nullptr);
    std::vector<ze::Handle> handles(outcome == ze::Result::success ? count : 0);
    if (!handles.empty()) outcome = list(owner, &count, handles.data());
    handles.resize(outcome == ze::Result::success ? std::min<size_t>(count, handles.size()) : 0);
    if (result != nullptr) *result = outcome;
    return handles;
}

// Null if it cannot be had, and then `state` says why.
std::shared_ptr<Unit> open_ze_unit(const std::shared_ptr<const ZeLoader>& loader, const ZeLoader::Gpu& gpu,
                                   Probe& state);

} // namespace gpum::intel
