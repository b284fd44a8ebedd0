#pragma once

#include "core/catalog/provider.hpp"
#include "core/platform/platform.hpp"
#include "sources/powervr/pvrscope_api.hpp"

namespace gpum::powervr {

// PVRScope's functions: from the archive if the build linked it, else from a shared library.
class Library {
public:
    Library();

    api::Functions call;
    Probe state;

private:
    std::optional<platform::DynamicLibrary> loaded_;
};

} // namespace gpum::powervr
