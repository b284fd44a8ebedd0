#include "i915/sync_objects.hpp"

#include "i915/support.hpp"

#include <algorithm>

namespace i915 {
namespace {

std::vector<SyncPoint> points_of(uint32_t count, uint64_t handles, uint64_t values = 0) {
    std::vector<SyncPoint> points(count);
    for (size_t i = 0; i < count; ++i) {
        points[i] = {user_array<uint32_t>(handles, count)[i], values != 0 ? user_array<uint64_t>(values, count)[i] : 0};
    }
    return points;
}

} // namespace

int SyncObjects::create(drm_syncobj_create& request) {
    const std::lock_guard lock(mutex_);
    request.handle = free_handle(objects_);
    auto& reached = objects_[request.handle];
    if ((request.flags & DRM_SYNCOBJ_CREATE_SIGNALED) != 0) reached = 0;
    return 0;
}

int SyncObjects::destroy(const drm_syncobj_destroy& request) {
    const std::lock_guard lock(mutex_);
    return objects_.erase(request.handle) != 0 ? 0 : -EINVAL;
}

int SyncObjects::reset(const drm_syncobj_array& request) {
    const auto points = points_of(request.count_handles, request.handles);
    const std::lock_guard lock(mutex_);
    if (!exist(points)) return -ENOENT;
    for (const SyncPoint& point : points) objects_[point.handle].reset();
    return 0;
}

int SyncObjects::query(const drm_syncobj_timeline_array& request) {
    const auto points = points_of(request.count_handles, request.handles);
    const auto values = user_array<uint64_t>(request.points, points.size());
    const std::lock_guard lock(mutex_);
    if (!exist(points)) return -ENOENT;
    for (size_t i = 0; i < points.size(); ++i) values[i] = objects_[points[i].handle].value_or(0);
    return 0;
}

int SyncObjects::signal_binary(const drm_syncobj_array& request) {
    return signal(points_of(request.count_handles, request.handles));
}

int SyncObjects::signal_timeline(const drm_syncobj_timeline_array& request) {
    return signal(points_of(request.count_handles, request.handles, request.points));
}

int SyncObjects::wait_binary(drm_syncobj_wait& request) {
    return wait(points_of(request.count_handles, request.handles), request.flags, request.timeout_nsec,
                request.first_signaled);
}

int SyncObjects::wait_timeline(drm_syncobj_timeline_wait& request) {
    return wait(points_of(request.count_handles, request.handles, request.points), request.flags, request.timeout_nsec,
                request.first_signaled);
}

int SyncObjects::check(std::span<const SyncPoint> waits, std::span<const SyncPoint> signals) {
    const std::lock_guard lock(mutex_);
    if (!exist(waits) || !exist(signals)) return -ENOENT;
    return are_reached(waits) ? 0 : -EINVAL;
}

int SyncObjects::signal(std::span<const SyncPoint> points) {
    const std::lock_guard lock(mutex_);
    if (!exist(points)) return -ENOENT;
    for (const SyncPoint& point : points) objects_[point.handle] = point.value;
    signaled_.notify_all();
    return 0;
}

int SyncObjects::wait(std::span<const SyncPoint> points, uint32_t flags, int64_t deadline_ns,
                      uint32_t& first_signaled) {
    constexpr uint32_t may_be_unsubmitted =
        DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE;
    if (points.empty()) return -EINVAL;
    std::unique_lock lock(mutex_);
    if (!exist(points)) return -ENOENT;
    if ((flags & may_be_unsubmitted) == 0 && !are_reached(points)) return -EINVAL;

    const auto first_reached = [&] {
        return std::ranges::find_if(points, [&](const SyncPoint& point) { return is_reached(point); });
    };
    const auto is_over = [&] {
        return (flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0 ? are_reached(points) : first_reached() != points.end();
    };
    const std::chrono::steady_clock::time_point deadline{std::chrono::nanoseconds(deadline_ns)};
    if (!signaled_.wait_until(lock, deadline, is_over)) return -ETIME;
    first_signaled = static_cast<uint32_t>(first_reached() - points.begin());
    return 0;
}

bool SyncObjects::exist(std::span<const SyncPoint> points) const {
    return std::ranges::all_of(points, [&](const SyncPoint& point) { return objects_.contains(point.handle); });
}

bool SyncObjects::is_reached(const SyncPoint& point) const {
    const auto found = objects_.find(point.handle);
    return found != objects_.end() && found->second >= point.value;
}

bool SyncObjects::are_reached(std::span<const SyncPoint> points) const {
    return std::ranges::all_of(points, [&](const SyncPoint& point) { return is_reached(point); });
}

} // namespace i915
