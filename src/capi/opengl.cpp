#include "capi/immediate_session.hpp"
#include "sources/opengl/backend.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_gl_session_create(gpum_context context, const gpum_gl_session_desc* desc, gpum_session* out_session,
                                   gpum_recorder* out_recorder) {
    return guarded(__func__, [&](Call& call) {
        gpum_session& session_handle = output(out_session, "out_session");
        gpum_recorder& recorder_handle = output(out_recorder, "out_recorder");
        call.get(context);
        required(input_struct(desc, "desc").get_proc_address, "get_proc_address");
        add_immediate_session(call, opengl::create_session(call.context, *desc), session_handle, recorder_handle);
    });
}

gpum_result gpum_gl_session_create_source(gpum_session session, gpum_source* out_source) {
    return guarded(__func__, [&](Call& call) {
        gpum_source& out = output(out_source, "out_source");
        out = call.add<gpum_source>(opengl::create_source(*call.get(session)));
    });
}
