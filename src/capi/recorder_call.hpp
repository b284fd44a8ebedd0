#pragma once

#include "capi/call.hpp"
#include "core/session/session.hpp"

namespace gpum::capi {

inline Recorder& peek_recorder(gpum_recorder handle, const char* parameter = "recorder") {
    return *static_cast<Recorder*>(peek_handle(IdType::recorder, handle.id, parameter));
}

[[gnu::cold]] gpum_result report_recorder_exception(const char* function, gpum_recorder handle) noexcept;

// Like `guarded`, for the recorder's own thread: no lock and no reference count.
template <class Body> gpum_result with_recorder(const char* function, gpum_recorder handle, Body body) noexcept {
    try {
        body(peek_recorder(handle));
        return GPUM_SUCCESS;
    } catch (...) {
        return report_recorder_exception(function, handle);
    }
}

// Frees the handle of a one-shot recorder that a submit or a primary now holds.
void use_up(gpum_recorder handle);

} // namespace gpum::capi
