#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::powervr {

std::unique_ptr<Provider> make_provider();

} // namespace gpum::powervr
