#pragma once

#include "i915/buffers.hpp"
#include "i915/command_streamer.hpp"
#include "i915/support.hpp"
#include "i915/sync_objects.hpp"

namespace i915 {

// What the kernel keeps for one open of a node, and the ioctls on it.
class Client {
public:
    explicit Client(int memory_file);

    int ioctl(uint32_t request, Argument argument);

private:
    // The state of each engine that the context has used, by the number that execbuffer selects it with.
    using Context = std::map<uint64_t, EngineState>;

    int add_context(uint32_t& id);
    int create_context(drm_i915_gem_context_create& request) { return add_context(request.ctx_id); }
    int create_extended_context(drm_i915_gem_context_create_ext& request);
    int destroy_context(const drm_i915_gem_context_destroy& request);
    int get_reset_statistics(drm_i915_reset_stats& request);
    std::shared_ptr<Context> find_context(uint32_t id);
    int execute(const drm_i915_gem_execbuffer2& request);

    Buffers buffers_;
    SyncObjects sync_objects_;
    std::mutex contexts_mutex_;
    std::map<uint32_t, std::shared_ptr<Context>> contexts_;
};

} // namespace i915
