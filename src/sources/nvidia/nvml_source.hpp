#pragma once

#include "sources/nvidia/nvml.hpp"

namespace gpum::nvidia {

std::unique_ptr<Adapter> make_nvml_adapter(std::shared_ptr<const Nvml> library, const SystemRoots& roots,
                                           const Target& target);

} // namespace gpum::nvidia
