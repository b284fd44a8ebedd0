#include "i915/perf_stream.hpp"

#include "i915/metric_sets.hpp"
#include "i915/settings.hpp"

#include <poll.h>

namespace i915 {
namespace {

struct Property {
    uint64_t key;
    uint64_t value;
};

struct Record {
    drm_i915_perf_record_header header;
    OaReport report;
};

// Nothing, unless the properties ask for a stream that can be simulated.
std::optional<uint64_t> requested_metric_set(const drm_i915_perf_open_param& request) {
    std::optional<uint64_t> id;
    uint64_t format = 0;
    for (const auto& [key, value] : user_array<Property>(request.properties_ptr, request.num_properties)) {
        if (key == 0 || key >= DRM_I915_PERF_PROP_MAX) return std::nullopt;
        if (key == DRM_I915_PERF_PROP_OA_METRICS_SET) id = value;
        if (key == DRM_I915_PERF_PROP_OA_FORMAT) format = value;
    }
    return format == I915_OA_FORMAT_A32u40_A4u32_B8_C8 ? id : std::nullopt;
}

} // namespace

int PerfStream::open(const drm_i915_perf_open_param& request) {
    const auto metric_set = requested_metric_set(request);
    if (!metric_set) return -EINVAL;
    if (is_paranoid()) return -EACCES;
    const std::lock_guard lock(mutex_);
    if (is_busy_ || has_reader()) return -EBUSY;
    if (const int result = select_metric_set(*metric_set); result < 0) return result;

    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return -errno;
    const auto [reader, writer] = ends;
    if ((request.flags & I915_PERF_FLAG_FD_CLOEXEC) == 0) fcntl(reader, F_SETFD, 0);
    if ((request.flags & I915_PERF_FLAG_FD_NONBLOCK) == 0) fcntl(reader, F_SETFL, 0);
    writer_.emplace(writer);
    is_enabled_ = (request.flags & I915_PERF_FLAG_DISABLED) == 0;
    oa_unit().restart();
    return reader;
}

std::optional<int> PerfStream::ioctl(int fd, uint32_t request, Argument argument) {
    const std::lock_guard lock(mutex_);
    if (!writer_ || file_id(fd) != file_id(writer_->get())) return std::nullopt;
    switch (request) {
    case I915_PERF_IOCTL_ENABLE: is_enabled_ = true; return 0;
    case I915_PERF_IOCTL_DISABLE: is_enabled_ = false; return 0;
    case I915_PERF_IOCTL_CONFIG: return select_metric_set(reinterpret_cast<uintptr_t>(argument.pointer));
    default: return -EINVAL;
    }
}

void PerfStream::deliver(const OaReport& report) {
    const std::lock_guard lock(mutex_);
    if (!writer_) return;
    // While this is open, the write cannot raise SIGPIPE either.
    const Descriptor reader(reopen(writer_->get(), O_RDONLY | O_NONBLOCK));
    Record record{};
    while (read(reader.get(), &record, sizeof record) > 0) {
    }
    record = {{.type = DRM_I915_PERF_RECORD_SAMPLE, .size = sizeof record}, report};
    checked(static_cast<int>(write(writer_->get(), &record, sizeof record)), "write to the perf stream");
}

void PerfStream::set_busy(bool is_busy) {
    const std::lock_guard lock(mutex_);
    is_busy_ = is_busy;
}

bool PerfStream::is_open() {
    const std::lock_guard lock(mutex_);
    return has_reader();
}

bool PerfStream::is_enabled() {
    const std::lock_guard lock(mutex_);
    return is_enabled_ && has_reader();
}

bool PerfStream::has_reader() const {
    if (!writer_) return false;
    pollfd status{.fd = writer_->get(), .events = POLLOUT};
    poll(&status, 1, 0);
    return (status.revents & POLLERR) == 0;
}

// Returns the id of the set before.
int PerfStream::select_metric_set(uint64_t id) {
    const auto key = metric_set_key(id);
    if (!key) return -EINVAL;
    oa_unit().select_metric_set(*key);
    return static_cast<int>(std::exchange(metric_set_, id));
}

PerfStream& perf_stream() { return immortal<PerfStream>(); }

} // namespace i915
