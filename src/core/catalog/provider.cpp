#include "core/catalog/provider.hpp"

#include "core/platform/platform.hpp"

namespace gpum {

SystemRoots::SystemRoots(const gpum_context_desc& desc) {
    for (const auto& [given, root] : {std::pair(desc.procfs, &procfs), std::pair(desc.sysfs, &sysfs)}) {
        if (given == nullptr) continue;
        *root = given;
        if (root->empty() || !platform::exists(*root + "/."))
            fail(GPUM_ERROR_NOT_FOUND, in_quotes(*root), " is not a folder, so it cannot stand for procfs or sysfs.");
    }
}

} // namespace gpum
