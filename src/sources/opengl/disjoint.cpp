#include "sources/opengl/disjoint.hpp"

#include <mutex>
#include <utility>

namespace gpum::opengl {
namespace {

constinit std::mutex mutex;
constinit DisjointWatcher* first_watcher = nullptr;

} // namespace

DisjointWatcher::DisjointWatcher(const Driver& driver) : driver_(driver) {
    const std::scoped_lock lock(mutex);
    next_ = std::exchange(first_watcher, this);
}

DisjointWatcher::~DisjointWatcher() {
    const std::scoped_lock lock(mutex);
    DisjointWatcher** link = &first_watcher;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
}

uint64_t DisjointWatcher::poll() {
    if (!driver_.has_disjoint_flag || driver_.integer(gl::gpu_disjoint) == 0) return events();
    const std::scoped_lock lock(mutex);
    for (DisjointWatcher* watcher = first_watcher; watcher != nullptr; watcher = watcher->next_) {
        if (watcher->driver_.context() == driver_.context()) ++watcher->events_;
    }
    return events();
}

} // namespace gpum::opengl
