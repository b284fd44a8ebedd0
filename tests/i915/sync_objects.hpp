#pragma once

#include <drm.h>

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace i915 {

// A place on a sync object's timeline. The value is 0 where the object is used as a binary one.
struct SyncPoint {
    uint32_t handle;
    uint64_t value;
};

// One client's sync objects. Work is over by the time it has been submitted, so no fence is ever pending.
class SyncObjects {
public:
    int create(drm_syncobj_create& request);
    int destroy(const drm_syncobj_destroy& request);
    int reset(const drm_syncobj_array& request);
    int query(const drm_syncobj_timeline_array& request);
    int signal_binary(const drm_syncobj_array& request);
    int signal_timeline(const drm_syncobj_timeline_array& request);
    int wait_binary(drm_syncobj_wait& request);
    int wait_timeline(drm_syncobj_timeline_wait& request);

    // Whether a batch may be submitted with these.
    int check(std::span<const SyncPoint> waits, std::span<const SyncPoint> signals);
    int signal(std::span<const SyncPoint> points);

private:
    int wait(std::span<const SyncPoint> points, uint32_t flags, int64_t deadline_ns, uint32_t& first_signaled);
    bool exist(std::span<const SyncPoint> points) const;
    bool is_reached(const SyncPoint& point) const;
    bool are_reached(std::span<const SyncPoint> points) const;

    std::mutex mutex_;
    std::condition_variable signaled_;
    // The value that each has reached, or nothing while it has no fence.
    std::map<uint32_t, std::optional<uint64_t>> objects_;
};

} // namespace i915
