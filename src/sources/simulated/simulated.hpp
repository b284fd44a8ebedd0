#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::simulated {

std::unique_ptr<Provider> make_provider();

} // namespace gpum::simulated
