// The Level Zero calls, for the owners in gpumetrics.hpp.
#ifndef GPUMETRICS_LEVEL_ZERO_HPP
#define GPUMETRICS_LEVEL_ZERO_HPP

#include "gpumetrics.hpp"
#include "level_zero.h"

namespace gpumetrics::ze {

class Session : public gpumetrics::Session {
public:
    Session() = default;
    Session(gpum_context context, const gpum_ze_session_desc& desc) {
        const auto given = sized(desc);
        check(gpum_ze_session_create(context, &given, &handle_));
    }
};

} // namespace gpumetrics::ze

#endif
