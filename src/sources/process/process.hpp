#pragma once

#include "core/catalog/provider.hpp"

namespace gpum::process {

std::unique_ptr<Provider> make_provider(const SystemRoots& roots);

} // namespace gpum::process
