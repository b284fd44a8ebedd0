#include "i915/client.hpp"

#include "i915/device_info.hpp"
#include "i915/metric_sets.hpp"
#include "i915/perf_stream.hpp"

namespace i915 {
namespace {

constexpr uint32_t default_context = 0;

// The GPU runs one batch at a time, whoever submits it.
constinit std::mutex gpu_mutex;

// None of these changes what a batch does here.
int set_context_parameter(const drm_i915_gem_context_param& parameter) {
    switch (parameter.param) {
    case I915_CONTEXT_PARAM_ENGINES:
    case I915_CONTEXT_PARAM_PRIORITY:
    case I915_CONTEXT_PARAM_RECOVERABLE:
    case I915_CONTEXT_PARAM_VM: return 0;
    default: return -EINVAL;
    }
}

struct Fences {
    std::vector<SyncPoint> waits;
    std::vector<SyncPoint> signals;

    void add(const drm_i915_gem_exec_fence& fence, uint64_t value) {
        if ((fence.flags & I915_EXEC_FENCE_WAIT) != 0) waits.push_back({fence.handle, value});
        if ((fence.flags & I915_EXEC_FENCE_SIGNAL) != 0) signals.push_back({fence.handle, value});
    }
};

// Both ways to pass sync objects reuse the fields for clip rectangles.
std::optional<Fences> fences_of(const drm_i915_gem_execbuffer2& request) {
    if ((request.flags & (I915_EXEC_FENCE_IN | I915_EXEC_FENCE_OUT | I915_EXEC_FENCE_SUBMIT)) != 0) return std::nullopt;
    Fences fences;
    if ((request.flags & I915_EXEC_FENCE_ARRAY) != 0) {
        for (const auto& fence : user_array<drm_i915_gem_exec_fence>(request.cliprects_ptr, request.num_cliprects)) {
            fences.add(fence, 0);
        }
    } else if ((request.flags & I915_EXEC_USE_EXTENSIONS) != 0) {
        for (uint64_t next = request.cliprects_ptr; next != 0;) {
            const auto& timeline = *reinterpret_cast<drm_i915_gem_execbuffer_ext_timeline_fences*>(next);
            if (timeline.base.name != DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES) return std::nullopt;
            const auto handles = user_array<drm_i915_gem_exec_fence>(timeline.handles_ptr, timeline.fence_count);
            const auto values = user_array<uint64_t>(timeline.values_ptr, timeline.fence_count);
            for (size_t i = 0; i < handles.size(); ++i) fences.add(handles[i], values[i]);
            next = timeline.base.next_extension;
        }
    }
    return fences;
}

} // namespace

Client::Client(int memory_file) : buffers_(memory_file) { contexts_[default_context] = std::make_shared<Context>(); }

int Client::ioctl(uint32_t request, Argument argument) {
    switch (request) {
    case DRM_IOCTL_VERSION: return get_version(argument);
    case DRM_IOCTL_GET_CAP: return get_capability(argument);
    case DRM_IOCTL_I915_GETPARAM: return get_parameter(argument);
    case DRM_IOCTL_I915_QUERY: return query(argument);
    case DRM_IOCTL_I915_GEM_GET_APERTURE: return get_aperture(argument);
    case DRM_IOCTL_I915_REG_READ: return read_register(argument);

    case DRM_IOCTL_I915_GEM_CREATE: return buffers_.create(argument);
    case DRM_IOCTL_I915_GEM_CREATE_EXT: return buffers_.create_extended(argument);
    case DRM_IOCTL_GEM_CLOSE: return buffers_.close(argument);
    case DRM_IOCTL_I915_GEM_MMAP_OFFSET: return buffers_.get_mmap_offset(argument);
    case DRM_IOCTL_I915_GEM_BUSY: return buffers_.get_busy(argument);
    case DRM_IOCTL_I915_GEM_WAIT: return buffers_.wait(argument);
    case DRM_IOCTL_I915_GEM_SET_DOMAIN: return buffers_.set_domain(argument);
    case DRM_IOCTL_I915_GEM_SET_CACHING: return buffers_.set_caching(argument);
    case DRM_IOCTL_I915_GEM_MADVISE: return buffers_.advise(argument);

    case DRM_IOCTL_SYNCOBJ_CREATE: return sync_objects_.create(argument);
    case DRM_IOCTL_SYNCOBJ_DESTROY: return sync_objects_.destroy(argument);
    case DRM_IOCTL_SYNCOBJ_RESET: return sync_objects_.reset(argument);
    case DRM_IOCTL_SYNCOBJ_QUERY: return sync_objects_.query(argument);
    case DRM_IOCTL_SYNCOBJ_SIGNAL: return sync_objects_.signal_binary(argument);
    case DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL: return sync_objects_.signal_timeline(argument);
    case DRM_IOCTL_SYNCOBJ_WAIT: return sync_objects_.wait_binary(argument);
    case DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT: return sync_objects_.wait_timeline(argument);

    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE: return create_context(argument);
    case DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT: return create_extended_context(argument);
    case DRM_IOCTL_I915_GEM_CONTEXT_DESTROY: return destroy_context(argument);
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM: return get_context_parameter(argument);
    case DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM: return set_context_parameter(argument);
    case DRM_IOCTL_I915_GET_RESET_STATS: return get_reset_statistics(argument);
    case DRM_IOCTL_I915_GEM_EXECBUFFER2:
    case DRM_IOCTL_I915_GEM_EXECBUFFER2_WR: return execute(argument);

    case DRM_IOCTL_I915_PERF_ADD_CONFIG: return add_metric_set(argument);
    case DRM_IOCTL_I915_PERF_REMOVE_CONFIG: return remove_metric_set(*static_cast<uint64_t*>(argument.pointer));
    case DRM_IOCTL_I915_PERF_OPEN: return perf_stream().open(argument);
    default: return -EINVAL;
    }
}

int Client::add_context(uint32_t& id) {
    const std::lock_guard lock(contexts_mutex_);
    id = free_handle(contexts_);
    contexts_[id] = std::make_shared<Context>();
    return 0;
}

int Client::create_extended_context(drm_i915_gem_context_create_ext& request) {
    const bool has_extensions = (request.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS) != 0;
    for (uint64_t next = has_extensions ? request.extensions : 0; next != 0;) {
        const auto& extension = *reinterpret_cast<drm_i915_gem_context_create_ext_setparam*>(next);
        if (extension.base.name != I915_CONTEXT_CREATE_EXT_SETPARAM) return -EINVAL;
        if (const int error = set_context_parameter(extension.param)) return error;
        next = extension.base.next_extension;
    }
    return add_context(request.ctx_id);
}

int Client::destroy_context(const drm_i915_gem_context_destroy& request) {
    const std::lock_guard lock(contexts_mutex_);
    return request.ctx_id != default_context && contexts_.erase(request.ctx_id) != 0 ? 0 : -ENOENT;
}

int Client::get_reset_statistics(drm_i915_reset_stats& request) {
    request.reset_count = request.batch_active = request.batch_pending = 0;
    return find_context(request.ctx_id) ? 0 : -ENOENT;
}

std::shared_ptr<Client::Context> Client::find_context(uint32_t id) {
    const std::lock_guard lock(contexts_mutex_);
    const auto found = contexts_.find(id);
    return found != contexts_.end() ? found->second : nullptr;
}

int Client::execute(const drm_i915_gem_execbuffer2& request) {
    const auto context = find_context(static_cast<uint32_t>(i915_execbuffer2_get_context_id(request)));
    if (!context) return -ENOENT;
    const auto objects = user_array<drm_i915_gem_exec_object2>(request.buffers_ptr, request.buffer_count);
    const auto fences = fences_of(request);
    if (objects.empty() || !fences) return -EINVAL;
    if (const int error = sync_objects_.check(fences->waits, fences->signals)) return error;

    AddressSpace memory;
    for (const auto& object : objects) {
        // From Tiger Lake on, the kernel leaves addresses to the driver.
        if ((object.flags & EXEC_OBJECT_PINNED) == 0 || object.relocation_count != 0) return -EINVAL;
        auto buffer = buffers_.find(object.handle);
        if (!buffer) return -ENOENT;
        memory.bind(object.offset, std::move(buffer));
    }

    const auto& batch = (request.flags & I915_EXEC_BATCH_FIRST) != 0 ? objects.front() : objects.back();
    const std::lock_guard lock(gpu_mutex);
    run_batch(batch.offset + request.batch_start_offset, memory, (*context)[request.flags & I915_EXEC_RING_MASK]);
    return sync_objects_.signal(fences->signals);
}

} // namespace i915
