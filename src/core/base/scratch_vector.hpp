#pragma once

#include <array>
#include <cstddef>
#include <memory_resource>
#include <vector>

namespace gpum {

// A local vector that allocates only if it outgrows the usual size.
template <class T, size_t UsualSize> struct ScratchVector {
    ScratchVector() { items.reserve(UsualSize); }

    alignas(T)
        std::array<std::byte, UsualSize * sizeof(T)> storage; // NOLINT(bugprone-sizeof-expression): T may be a pointer
    std::pmr::monotonic_buffer_resource memory{storage.data(), storage.size(), std::pmr::new_delete_resource()};
    std::pmr::vector<T> items = std::pmr::vector<T>(&memory);
};

} // namespace gpum
