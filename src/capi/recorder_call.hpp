#pragma once

#include "capi/call.hpp"
#include "core/base/scratch_vector.hpp"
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

// Gives a recorder that has just begun its handle, or releases it.
gpum_recorder add_recorder(Call& call, const std::shared_ptr<Session>& session, Recorder& recorder);

// The recorders that a submit names.
struct SubmittedRecorders {
    SubmittedRecorders(const gpum_recorder* recorders, uint32_t count)
        : handles(input_array(recorders, count, "recorders")) {
        for (const gpum_recorder handle : handles) primaries.items.push_back(&peek_recorder(handle, "recorders"));
    }

    std::span<const gpum_recorder> handles;
    ScratchVector<Recording*, 64> primaries;
};

// Frees the handle of a one-shot recorder that a submit or a primary now holds.
void use_up(gpum_recorder handle);

} // namespace gpum::capi
