#include "core/capture/capture.hpp"
#include "capi/call.hpp"
#include "core/export/export.hpp"
#include "core/sampler/sampler.hpp"
#include "core/session/session.hpp"
#include "core/timeline/timeline.hpp"

using namespace gpum;
using namespace gpum::capi;

namespace {

template <class Handle> gpum_result add_to(const char* function, gpum_capture capture, Handle handle) {
    return guarded(function, [&](Call& call) {
        const auto producer = call.get(handle);
        call.get(capture)->add(producer);
    });
}

capture::FileReader& file_of(const Reader& reader) {
    auto* const file = dynamic_cast<capture::FileReader*>(&reader.producer());
    if (file == nullptr) fail(GPUM_ERROR_INVALID_PARAMETER, "`reader` does not come from gpum_file_open.");
    return *file;
}

} // namespace

gpum_result gpum_capture_create(gpum_context context, const gpum_capture_desc* desc, gpum_capture* out_capture) {
    return guarded(__func__, [&](Call& call) {
        gpum_capture& out = output(out_capture, "out_capture");
        const auto found = call.get(context);
        out = call.add<gpum_capture>(std::make_shared<Capture>(found, input_struct(desc, "desc")));
    });
}

gpum_result gpum_capture_add_session(gpum_capture capture, gpum_session session) {
    return add_to(__func__, capture, session);
}

gpum_result gpum_capture_add_sampler(gpum_capture capture, gpum_sampler sampler) {
    return add_to(__func__, capture, sampler);
}

gpum_result gpum_capture_add_timeline(gpum_capture capture, gpum_timeline timeline) {
    return add_to(__func__, capture, timeline);
}

gpum_result gpum_capture_add_batch(gpum_capture capture, gpum_batch_handle batch) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(batch);
        call.get(capture)->add(*found);
    });
}

gpum_result gpum_capture_flush(gpum_capture capture) {
    return guarded(__func__, [&](Call& call) { call.get(capture)->flush(); });
}

gpum_result gpum_capture_save(gpum_capture capture, const gpum_output* output) {
    return guarded(__func__, [&](Call& call) { call.get(capture)->save(*required(output, "output")); });
}

gpum_result gpum_capture_get_info(gpum_capture capture, gpum_capture_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(call.get(capture)->info());
    });
}

gpum_result gpum_capture_close(gpum_capture capture) {
    return guarded(__func__, [&](Call& call) { call.remove(capture)->close(); });
}

gpum_result gpum_file_open(gpum_context context, const gpum_file_desc* desc, gpum_reader* out_reader) {
    return guarded(__func__, [&](Call& call) {
        gpum_reader& out = output(out_reader, "out_reader");
        call.get(context);
        const auto input = std::make_shared<const capture::Input>(input_struct(desc, "desc"));
        out = call.add<gpum_reader>(Reader::of(std::make_shared<capture::FileReader>(input)));
    });
}

gpum_result gpum_file_get_info(gpum_reader reader, gpum_file_info* out_info) {
    return guarded(__func__, [&](Call& call) {
        const OutputStruct out(out_info, "out_info");
        out.set(file_of(*call.get(reader)).info());
    });
}

gpum_result gpum_file_export(gpum_reader reader, const gpum_export_desc* desc) {
    return guarded(__func__, [&](Call& call) {
        const auto found = call.get(reader);
        const gpum_export_desc& given = input_struct(desc, "desc");
        return export_file(file_of(*found).input(), given, call.context->log());
    });
}
