#pragma once

#include <gpumetrics/base.h>

#include <string>
#include <vector>

namespace gpum {

// A piece of work that a driver says a GPU has done.
struct Activity {
    std::string engine;
    std::string name;
    uint32_t process_id = 0;
    bool is_time_estimated = false;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    uint64_t id = 0; // The driver's.
    uint64_t bytes = GPUM_NO_VALUE;
};

// What a driver has reported since it was last asked.
struct Activities {
    static constexpr size_t max_count = 65'536;

    void add(Activity activity) {
        if (finished.size() < max_count && activity.end_ns >= activity.start_ns) {
            finished.push_back(std::move(activity));
        } else {
            ++dropped;
        }
    }

    std::vector<Activity> finished;
    uint64_t dropped = 0;
};

// One driver's activity on all its GPUs. One thread at a time.
class ActivityFeed {
public:
    enum class Urgency : uint8_t {
        routine, // It is asked about a hundred times a second.
        flush,   // All that has finished is wanted now.
        last,    // Work that has not finished counts as dropped.
    };

    virtual ~ActivityFeed() = default;
    virtual Activities take(Urgency urgency) = 0;
};

} // namespace gpum
