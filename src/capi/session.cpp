#include "capi/recorder_call.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result capi::report_recorder_exception(const char* function, gpum_recorder handle) noexcept {
    return report_exception(function, try_find_handle(handle.id).context.get());
}

gpum_recorder capi::add_recorder(Call& call, const std::shared_ptr<Session>& session, Recorder& recorder) {
    try {
        return call.add<gpum_recorder>({session, &recorder}, session.get());
    } catch (...) {
        recorder.end();
        session->release(recorder);
        throw;
    }
}

void capi::use_up(gpum_recorder handle) {
    const HandleEntry entry = try_find_handle(handle.id);
    auto* const recorder = static_cast<Recorder*>(entry.object.get());
    if (recorder == nullptr || recorder->traits.is_reusable) return;
    if (try_remove_handle(handle.id).object) recorder->session().release(*recorder);
}

namespace {

[[gnu::cold]] gpum_result report_dropped_scope(const char* function) noexcept {
    return set_last_error(
        function, GPUM_ERROR_OUT_OF_MEMORY,
        "The scope was dropped, because its parent was or the session holds `max_scopes` scopes. Raise "
        "that, or release recorders that will not be submitted.");
}

[[gnu::cold]] gpum_result report_failed_begin(const char* function, gpum_recorder handle, gpum_scope& scope) noexcept {
    const HandleEntry entry = id_type(handle.id) == IdType::recorder ? try_find_handle(handle.id) : HandleEntry{};
    scope.id = entry.object ? static_cast<Recorder*>(entry.object.get())->abandon_scope() : 0;
    return report_exception(function, entry.context.get());
}

template <class Begin>
gpum_result begin_scope(const char* function, gpum_recorder handle, gpum_scope& scope, Begin begin) noexcept {
    try {
        const Recorder::Begun begun = begin(peek_recorder(handle));
        scope.id = begun.id;
        return begun.was_dropped ? report_dropped_scope(function) : GPUM_SUCCESS;
    } catch (...) {
        return report_failed_begin(function, handle, scope);
    }
}

} // namespace

gpum_scope gpum_scope_begin(gpum_recorder recorder, const char* name) {
    gpum_scope scope{};
    begin_scope(__func__, recorder, scope, [&](Recorder& found) { return found.begin_scope(required(name, "name")); });
    return scope;
}

gpum_scope gpum_scope_begin_sized(gpum_recorder recorder, const char* name, uint64_t size) {
    gpum_scope scope{};
    // An empty string_view may be null.
    begin_scope(__func__, recorder, scope, [&](Recorder& found) {
        return found.begin_scope(std::string_view(size == 0 ? "" : required(name, "name"), size));
    });
    return scope;
}

gpum_result gpum_scope_begin_with(gpum_recorder recorder, const gpum_scope_desc* desc, gpum_scope* out_scope) {
    if (out_scope == nullptr)
        return with_recorder(__func__, recorder, [&](Recorder&) { required(out_scope, "out_scope"); });
    return begin_scope(__func__, recorder, *out_scope,
                       [&](Recorder& found) { return found.begin_scope(input_struct(desc, "desc")); });
}

gpum_result gpum_scope_end(gpum_recorder recorder, gpum_scope scope) {
    return with_recorder(__func__, recorder, [&](Recorder& found) { found.end_scope(scope.id); });
}

gpum_result gpum_scope_hide(gpum_recorder recorder, gpum_scope scope) {
    return with_recorder(__func__, recorder, [&](Recorder& found) { found.hide_scope(scope.id); });
}

gpum_result gpum_recorder_set_own_queries(gpum_recorder recorder, gpum_queries kinds) {
    return with_recorder(__func__, recorder, [&](Recorder& found) { found.set_own_queries(kinds); });
}

gpum_result gpum_recorder_share_timestamp(gpum_recorder recorder) {
    return with_recorder(__func__, recorder, [](Recorder& found) { found.share_timestamp(); });
}

gpum_result gpum_recorder_pause(gpum_recorder recorder) {
    return with_recorder(__func__, recorder, [](Recorder& found) { found.pause(); });
}

gpum_result gpum_recorder_resume(gpum_recorder recorder) {
    return with_recorder(__func__, recorder, [](Recorder& found) { found.resume(); });
}

gpum_result gpum_recorder_end(gpum_recorder recorder) {
    return with_recorder(__func__, recorder, [](Recorder& found) {
        found.session().require_deferred(found);
        found.end();
    });
}

gpum_result gpum_recorder_release(gpum_recorder recorder) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(recorder);
        found->session().require_deferred(*found);
        call.remove(recorder);
        found->session().release(*found);
    });
}

gpum_result gpum_scope_reserve(gpum_session session, gpum_scope parent, const char* name, gpum_scope* out_scope) {
    return guarded(__func__, [&](Call& call) {
        gpum_scope& out = output(out_scope, "out_scope");
        out.id = call.get(session)->reserve_scope(parent.id, required(name, "name"));
    });
}

gpum_result gpum_session_destroy(gpum_session session, uint64_t timeout_ns) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(session);
        found->close(timeout_ns);
        remove_handles_of(found.get());
    });
}

gpum_result gpum_session_wait(gpum_session session, uint64_t timeout_ns) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(session);
        const bool is_drained = found->wait(timeout_ns);
        if (found->is_device_lost())
            fail(GPUM_ERROR_DEVICE_LOST, "The device is lost. Destroy the session, then the device.");
        return is_drained ? GPUM_SUCCESS : GPUM_NOT_READY;
    });
}

gpum_result gpum_session_end_frame(gpum_session session, uint64_t frame) {
    return guarded(__func__, [&](Call& call) { call.get(session)->end_frame(frame); });
}

gpum_result gpum_session_select(gpum_session session, const char* metrics) {
    return guarded(__func__, [&](Call& call) { call.get(session)->select(required(metrics, "metrics")); });
}

gpum_result gpum_session_begin_pass(gpum_session session, uint64_t frame, uint32_t pass) {
    return guarded(__func__, [&](Call& call) { call.get(session)->begin_pass(frame, pass); });
}

gpum_result gpum_session_end_pass(gpum_session session, uint64_t timeout_ns) {
    return guarded(__func__, [&](Call& call) { return call.get(session)->end_pass(timeout_ns); });
}

gpum_result gpum_session_pause(gpum_session session) {
    return guarded(__func__, [&](Call& call) { call.get(session)->set_paused(true); });
}

gpum_result gpum_session_resume(gpum_session session) {
    return guarded(__func__, [&](Call& call) { call.get(session)->set_paused(false); });
}

gpum_result gpum_session_get_info(gpum_session session, gpum_session_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(session)->info());
    });
}
