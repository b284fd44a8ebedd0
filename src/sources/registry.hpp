#pragma once

#include "core/catalog/provider.hpp"

namespace gpum {

// The built-in sources. Where several supply one portable name, the first wins.
Providers make_providers(const SystemRoots& roots);

} // namespace gpum
