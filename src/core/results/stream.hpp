#pragma once

#include <gpumetrics/results.h>

#include <memory>
#include <string>

namespace gpum {

// What the batches of one session, sampler or timeline share. Immutable.
class Stream {
public:
    // The strings of `about` are copied. `path_owner` keeps its batches' paths and names alive.
    Stream(const gpum_stream& about, std::shared_ptr<const void> path_owner)
        : device_name_(about.device_name), source_(about.source), view_(about), path_owner_(std::move(path_owner)) {
        view_.device_name = device_name_.c_str();
        view_.source = source_.c_str();
    }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    [[nodiscard]] const gpum_stream& view() const { return view_; }

private:
    std::string device_name_;
    std::string source_;
    gpum_stream view_;
    std::shared_ptr<const void> path_owner_;
};

} // namespace gpum
