#pragma once

#include "i915/oa_unit.hpp"
#include "i915/support.hpp"

#include <i915_drm.h>

namespace i915 {

// The one stream that may be open. The program reads from a pipe, whose other end shows when it has been closed.
class PerfStream {
public:
    // Returns a descriptor.
    int open(const drm_i915_perf_open_param& request);
    // Nothing, if the descriptor is not the stream.
    std::optional<int> ioctl(int fd, uint32_t request, Argument argument);

    // Replaces what is unread. anv never reads, and iris needs only the newest report, which a full pipe would lose.
    void deliver(const OaReport& report);

    void set_busy(bool is_busy);
    bool is_open();
    bool is_enabled();

private:
    bool has_reader() const;
    int select_metric_set(uint64_t id);

    std::mutex mutex_;
    std::optional<Descriptor> writer_;
    uint64_t metric_set_ = 0;
    bool is_enabled_ = false;
    bool is_busy_ = false;
};

PerfStream& perf_stream();

} // namespace i915
