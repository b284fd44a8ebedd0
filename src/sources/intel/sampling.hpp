#pragma once

#include "sources/intel/unit.hpp"

namespace gpum::intel {

// Lists what has any of `uses`, and samples what can be streamed.
std::unique_ptr<Adapter> make_sampling_adapter(std::shared_ptr<Unit> unit, Uses uses);

} // namespace gpum::intel
