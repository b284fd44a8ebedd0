#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::vulkan {

void add_providers(Providers& providers);

} // namespace gpum::vulkan
