#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::opengl {

void add_providers(Providers& providers);

} // namespace gpum::opengl
