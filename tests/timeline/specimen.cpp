#include "timeline/specimen.hpp"

#include "doubles/null_session.hpp"

#include <bit>
#include <cmath>
#include <fstream>
#include <thread>

std::string make_specimen(gpum_codec codec) {
    gpum_vk_session_desc desc = null_driver::session_desc();
    desc.metrics = "gpu.duration, pipeline.input_vertices, half=gpu.duration/2";
    NullSession fixture(desc);
    const gpumetrics::Timeline timeline(fixture.context);
    gpumetrics::Sampler sampler(gpumetrics::Source(fixture.context, {.name = "simulated"}),
                                {.metrics = "simulated:device.power"});
    std::string bytes;
    const gpum_property label{"label", "build \"7\""};
    gpumetrics::Capture capture(fixture.context, {.codec = codec,
                                                  .output = output_to(bytes),
                                                  .property_count = 1,
                                                  .property_stride = sizeof label,
                                                  .properties = &label});
    capture.add(fixture.session);
    capture.add(sampler);
    capture.add(timeline);

    for (uint64_t frame = 0; frame < 2; ++frame) {
        const gpum_recorder recorder = fixture.begin();
        {
            const gpumetrics::Scope scene(recorder, "scene");
            for (const auto& [given, shown] : awkward_names) const gpumetrics::Scope scope(recorder, given.c_str());
        }
        fixture.finish_frame(recorder, frame);
        fixture.session.wait(std::chrono::minutes(1));
        fixture.session.select("gpu.duration, cpu.duration");
        sampler.tick();
        capture.flush();
    }
    std::jthread([&] {
        gpum_thread_set_name("=main, \"first\"");
        record_at(500, GPUM_EVENT_ZONE_END, "begun earlier");
        record_at(1000, GPUM_EVENT_ZONE_BEGIN, "outer");
        record_at(1000, GPUM_EVENT_ZONE_BEGIN, "first");
        record_at(1500, GPUM_EVENT_ZONE_END, "first");
        record_at(1500, GPUM_EVENT_ZONE_BEGIN, "second", {.context_id = 5});
        record_at(2125, GPUM_EVENT_ZONE_END, "second");
        record_at(2125, GPUM_EVENT_ZONE_END, "outer");
        for (const auto& [given, shown] : awkward_names) record_at(2500, GPUM_EVENT_MARK, given.c_str());
        record_at(3000, GPUM_EVENT_I64, "integer", {.value = static_cast<uint64_t>(-1'234'567)});
        record_at(3000, GPUM_EVENT_F64, "real", {.value = std::bit_cast<uint64_t>(1234.5)});
        record_at(3100, GPUM_EVENT_F64, "real", {.value = std::bit_cast<uint64_t>(double{NAN})});
        record_at(3200, GPUM_EVENT_BUFFER, "vendor", {.data = "\0\xFF", .size = 2, .version = 3, .span_ns = 100});
        record_at(4000, GPUM_EVENT_SPAN_BEGIN, "load", {.context_id = 1});
        record_at(4100, GPUM_EVENT_SPAN_BEGIN, "load", {.context_id = 2});
        record_at(4200, GPUM_EVENT_ZONE_BEGIN, "never ends");
    }).join();
    capture.flush();
    std::jthread([] {
        record_at(4500, GPUM_EVENT_SPAN_END, "load", {.context_id = 1});
        record_at(4600, GPUM_EVENT_SPAN_END, "load", {.context_id = 2});
    }).join();
    capture.close();
    return bytes;
}

TEST_CASE("the fuzzer's first inputs are written to the working folder", "[.seeds]") {
    for (const gpum_codec codec : {GPUM_CODEC_FAST, GPUM_CODEC_DENSE})
        CHECK((std::ofstream(gpum_codec_string(codec)) << make_specimen(codec)).good());
}
