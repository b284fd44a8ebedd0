#include "core/sampler/sampler.hpp"
#include "capi/call.hpp"

using namespace gpum;
using namespace gpum::capi;

gpum_result gpum_sampler_create(gpum_source source, const gpum_sampler_desc* desc, gpum_sampler* out_sampler) {
    return guarded(__func__, [&](Call& call) {
        gpum_sampler& out = output(out_sampler, "out_sampler");
        const auto found = call.get(source);
        out = call.add<gpum_sampler>(std::make_shared<Sampler>(call.context, found, optional_struct(desc, "desc")));
    });
}

gpum_result gpum_sampler_destroy(gpum_sampler sampler) {
    return guarded(__func__, [&](Call& call) { call.remove(sampler)->close(); });
}

gpum_result gpum_sampler_start(gpum_sampler sampler) {
    return guarded(__func__, [&](Call& call) { call.get(sampler)->start(); });
}

gpum_result gpum_sampler_stop(gpum_sampler sampler) {
    return guarded(__func__, [&](Call& call) { call.get(sampler)->stop(); });
}

gpum_result gpum_sampler_tick(gpum_sampler sampler) {
    return guarded(__func__, [&](Call& call) { call.get(sampler)->tick(); });
}

gpum_result gpum_sampler_get_info(gpum_sampler sampler, gpum_sampler_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(sampler)->info());
    });
}

gpum_result gpum_sampler_get_plan(gpum_sampler sampler, gpum_plan* out_plan) {
    return guarded(__func__, [&](Call& call) {
        gpum_plan& out = output(out_plan, "out_plan");
        out = call.add<gpum_plan>(std::const_pointer_cast<Plan>(call.get(sampler)->plan()));
    });
}
