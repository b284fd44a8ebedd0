#include "capi/call.hpp"
#include "core/session/session.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_plan_create(gpum_source source, const char* metrics, gpum_pass_mode mode, gpum_plan* out_plan) {
    return guarded(__func__, [&](Call& call) {
        gpum_plan& out = output(out_plan, "out_plan");
        const auto found = call.get(source);
        const auto lock = call.context->lock_catalogs();
        out = call.add<gpum_plan>(std::make_shared<Plan>(found, required(metrics, "metrics"), mode));
    });
}

gpum_result gpum_session_get_plan(gpum_session session, gpum_plan* out_plan) {
    return guarded(__func__, [&](Call& call) {
        gpum_plan& out = output(out_plan, "out_plan");
        out = call.add<gpum_plan>(std::const_pointer_cast<Plan>(call.get(session)->plan()));
    });
}

gpum_result gpum_plan_get_info(gpum_plan plan, gpum_plan_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(plan)->info());
    });
}

gpum_result gpum_plan_get_pass(gpum_plan plan, uint32_t pass, gpum_pass_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(plan)->pass_info(pass));
    });
}

gpum_result gpum_plan_destroy(gpum_plan plan) {
    return guarded(__func__, [&](Call& call) { call.remove(plan); });
}
