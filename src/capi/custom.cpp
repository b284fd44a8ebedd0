#include "sources/custom/custom.hpp"

#include "capi/recorder_call.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_context_add_source(gpum_context context, const gpum_custom_source_desc* desc) {
    return guarded(__func__, [&](Call& call) {
        const auto lock = call.get(context)->lock_catalogs();
        custom::add_source(*call.context, input_struct(desc, "desc"));
    });
}

gpum_result gpum_session_create(gpum_context context, const gpum_session_desc* desc, gpum_session* out_session) {
    return guarded(__func__, [&](Call& call) {
        gpum_session& out = output(out_session, "out_session");
        const auto session = custom::create_session(call.get(context), optional_struct(desc, "desc"));
        out = call.add<gpum_session>(session, session.get());
    });
}

gpum_result gpum_recorder_begin(gpum_session session, void* commands, gpum_recorder* out_recorder) {
    return guarded(__func__, [&](Call& call) {
        gpum_recorder& out = output(out_recorder, "out_recorder");
        const auto found = call.get(session);
        out = add_recorder(call, found, custom::begin_recorder(*found, commands));
    });
}

gpum_result gpum_session_submit(gpum_session session, const gpum_submit_desc* desc) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(session);
        const gpum_submit_desc& given = input_struct(desc, "desc");
        const SubmittedRecorders recorders(given.recorders, given.recorder_count);
        custom::submit(*found, recorders.primaries.items, given.frame, given.queue);
        std::ranges::for_each(recorders.handles, use_up);
    });
}
