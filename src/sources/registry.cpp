#include "sources/registry.hpp"

#include "sources/derived/derived.hpp"
#include "sources/drm/provider.hpp"
#include "sources/intel/provider.hpp"
#include "sources/nvidia/provider.hpp"
#include "sources/opengl/provider.hpp"
#include "sources/powervr/provider.hpp"
#include "sources/process/process.hpp"
#include "sources/simulated/simulated.hpp"
#include "sources/vulkan/provider.hpp"

namespace gpum {

Providers make_providers(const SystemRoots& roots) {
    Providers providers;
    vulkan::add_providers(providers);
    opengl::add_providers(providers);
    nvidia::add_providers(providers, roots);
    providers.push_back(drm::make_provider(roots));
    intel::add_providers(providers);
    providers.push_back(powervr::make_provider());
    providers.push_back(process::make_provider(roots));
    providers.push_back(derived::make_provider());
    providers.push_back(simulated::make_provider());
    return providers;
}

} // namespace gpum
