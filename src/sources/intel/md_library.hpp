#pragma once

#include "core/platform/platform.hpp"
#include "sources/intel/md_api.hpp"
#include "sources/intel/unit.hpp"

namespace gpum {
class Context;
}

namespace gpum::intel {

// Metrics Discovery, and the GPUs that it sees. The process has one.
class MdLibrary {
public:
    static std::shared_ptr<MdLibrary> get();

    MdLibrary();
    ~MdLibrary();
    MdLibrary(const MdLibrary&) = delete;
    MdLibrary& operator=(const MdLibrary&) = delete;

    Probe state;
    bool has_prototypes = false;
    std::vector<Device> devices;
    std::vector<md::Adapter*> adapters; // By device.

private:
    platform::DynamicLibrary library_;
    md::AdapterGroup* group_ = nullptr;
};

// Null if it cannot be had, and then `state` says why.
std::shared_ptr<Unit> open_md_unit(const Device* device, Probe& state);

// For a session on an Intel GPU. Its UUID is asked for if there are several. Fails with the reason and the remedy.
std::shared_ptr<Unit> md_unit_for_session(Context& context, const std::function<gpum_device_id()>& identify);

} // namespace gpum::intel
