#include "capi/call.hpp"
#include "sources/intel/ze_session.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_ze_session_create(gpum_context context, const gpum_ze_session_desc* desc, gpum_session* out_session) {
    return guarded(__func__, [&](Call& call) {
        gpum_session& out = output(out_session, "out_session");
        call.get(context);
        required(input_struct(desc, "desc").context, "desc->context");
        required(desc->device, "device");
        const auto session = intel::create_ze_session(call.context, *desc);
        out = call.add<gpum_session>(session, session.get());
    });
}
