#pragma once

#include "sources/opengl/driver.hpp"

#include <atomic>

namespace gpum::opengl {

// Counts the times that a context's disjoint flag was set. Reading the flag clears it, so each watcher tells the
// process's others that watch the same context.
class DisjointWatcher {
public:
    explicit DisjointWatcher(const Driver& driver);
    ~DisjointWatcher();
    DisjointWatcher(const DisjointWatcher&) = delete;
    DisjointWatcher& operator=(const DisjointWatcher&) = delete;

    // Needs the context.
    uint64_t poll();
    [[nodiscard]] uint64_t events() const { return events_.load(); }

private:
    const Driver& driver_;
    DisjointWatcher* next_ = nullptr;
    std::atomic<uint64_t> events_{0};
};

} // namespace gpum::opengl
