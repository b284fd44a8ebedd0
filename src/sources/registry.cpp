#include "sources/registry.hpp"

#include "sources/process/process.hpp"
#include "sources/simulated/simulated.hpp"
#include "sources/vulkan/provider.hpp"

namespace gpum {

Providers make_providers() {
    Providers providers;
    providers.push_back(vulkan::make_provider());
    providers.push_back(process::make_provider());
    providers.push_back(simulated::make_provider());
    return providers;
}

} // namespace gpum
