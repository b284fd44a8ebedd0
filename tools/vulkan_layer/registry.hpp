#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

namespace layer {

// The layer's state for Vulkan objects. Vulkan forbids using one while it is destroyed, so a pointer stays good for
// the rest of a call. Thread-safe.
template <class Handle, class State> class Registry {
public:
    State* find(Handle handle) const {
        const std::shared_lock lock(mutex_);
        const auto found = states_.find(handle);
        return found != states_.end() ? found->second.get() : nullptr;
    }

    State& add(Handle handle, std::unique_ptr<State> state) {
        const std::scoped_lock lock(mutex_);
        return *(states_[handle] = std::move(state));
    }

    std::unique_ptr<State> take(Handle handle) {
        const std::scoped_lock lock(mutex_);
        auto node = states_.extract(handle);
        return node ? std::move(node.mapped()) : nullptr;
    }

    template <class Visit> void for_each(Visit visit) const {
        const std::shared_lock lock(mutex_);
        for (const auto& [handle, state] : states_) visit(handle, *state);
    }

private:
    mutable std::shared_mutex mutex_;
    std::unordered_map<Handle, std::unique_ptr<State>> states_;
};

// It outlives `main`, as the program's threads and destructors may.
template <class Handle, class State> Registry<Handle, State>& registry_of() {
    static auto* const registry = new Registry<Handle, State>();
    return *registry;
}

} // namespace layer
