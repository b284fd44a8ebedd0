#pragma once

#include "i915/support.hpp"

// Keeps track of which descriptors are the device's.
namespace i915 {

// Returns a descriptor.
int open_node(unsigned minor, int flags);

// The minor number, if this is the real status of a descriptor from open_node.
std::optional<unsigned> open_node_minor(const struct stat& status);

// Nothing, if the descriptor is neither a node nor the perf stream.
std::optional<int> device_ioctl(int fd, uint32_t request, Argument argument);

} // namespace i915
