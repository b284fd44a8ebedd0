#include "capi/immediate_session.hpp"
#include "sources/nvidia/range_session.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_cuda_session_create(gpum_context context, const gpum_cuda_session_desc* desc,
                                     gpum_session* out_session, gpum_recorder* out_recorder) {
    return guarded(__func__, [&](Call& call) {
        gpum_session& session = output(out_session, "out_session");
        gpum_recorder& recorder = output(out_recorder, "out_recorder");
        call.get(context);
        add_immediate_session(call, nvidia::create_session(call.context, optional_struct(desc, "desc")), session,
                              recorder);
    });
}
