// The CUDA calls, for the owners in gpumetrics.hpp.
#ifndef GPUMETRICS_CUDA_HPP
#define GPUMETRICS_CUDA_HPP

#include "cuda.h"
#include "gpumetrics.hpp"

namespace gpumetrics::cuda {

// A session on the current context.
class Session : public ImmediateSession {
public:
    Session() = default;
    explicit Session(gpum_context context, const gpum_cuda_session_desc& desc = {}) {
        const auto given = sized(desc);
        check(gpum_cuda_session_create(context, &given, &handle_, &recorder_));
    }
};

} // namespace gpumetrics::cuda

#endif
