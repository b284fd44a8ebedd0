#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::vulkan {

std::unique_ptr<Provider> make_provider();

} // namespace gpum::vulkan
