#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::intel {

void add_providers(Providers& providers);

} // namespace gpum::intel
