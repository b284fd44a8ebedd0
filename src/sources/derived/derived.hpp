#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::derived {

std::unique_ptr<Provider> make_provider();

} // namespace gpum::derived
