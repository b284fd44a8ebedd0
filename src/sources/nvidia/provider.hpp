#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::nvidia {

void add_providers(Providers& providers, const SystemRoots& roots);

} // namespace gpum::nvidia
