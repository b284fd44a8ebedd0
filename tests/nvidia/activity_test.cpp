#include "nvidia/machine.hpp"
#include "support/events.hpp"

#include <cuda_driver.h>
#include <cupti_activity.h>
#include <unistd.h>

namespace {

struct Tracing : Nvidia {
    template <class Record> void add(Record record, uint64_t start, uint64_t end) {
        record.start = start;
        record.end = end;
        record.deviceId = 1;
        record.streamId = 13;
        record.correlationId = 77;
        const std::scoped_lock lock(machine.mutex);
        machine.trace(&record, sizeof record);
    }

    gpumetrics::Timeline start() { return gpumetrics::Timeline(context, {.activity = "nvidia.activity"}); }
};

} // namespace

TEST_CASE_METHOD(Tracing, "kernels, copies and memsets are on the timeline, and in its capture") {
    // Tracing needs no privilege.
    machine.failures["cuptiProfilerInitialize"] = {35};
    CHECK(provider("nvidia.activity").availability == GPUM_AVAILABLE);
    gpumetrics::Timeline timeline = start();
    const gpumetrics::Reader reader(timeline);
    std::string bytes;
    gpumetrics::Capture capture(context, {.output = output_to(bytes)});
    capture.add(timeline);
    cuda_open();
    const int64_t before_ns = gpum_now_ns();
    add(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                              .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                              .bytes = 1ULL << 33U},
        100, 200);
    add(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .value = 5, .bytes = 64}, 300, 400);
    add(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                  .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                  .bytes = 8},
        350, 600);
    // Several buffers of them.
    for (int i = 0; i < 1000; ++i) cuda_launch(40);
    capture.close();

    const Events seen(reader);
    REQUIRE(seen.all.size() == 1003);
    const auto summary = [&](size_t index) {
        const Event& event = seen.all[index];
        return event.name + ", " + event.track + ", " + std::to_string(event.time_ns - event.start_ns) + " ns, " +
               std::to_string(static_cast<int64_t>(event.value));
    };
    CHECK(summary(0) == "Copy from device to host, CUDA device 1, stream 13, 100 ns, 8589934592");
    CHECK(summary(1) == "Memset, CUDA device 1, stream 13, 100 ns, 64");
    CHECK(summary(2) == "Copy from peer to peer, CUDA device 1, stream 13, 250 ns, 8");
    CHECK(summary(3) == "void count<float>(float*), CUDA device 0, stream 7, 40 ns, -1");
    CHECK(seen.all[2].context_id == 77);
    CHECK(seen.all[1002].context_id == seen.all[3].context_id + 999);
    CHECK(seen.all[3].start_ns >= before_ns);
    CHECK(seen.all[1002].start_ns <= gpum_now_ns());
    CHECK(std::pair(seen.all[3].track_flags, seen.all[3].process_id) ==
          std::pair<uint32_t, uint32_t>(GPUM_TRACK_GPU, getpid()));
    gpumetrics::File file = open_bytes(context, bytes);
    CHECK((Events(file).all == seen.all));
    CHECK(contains(export_of(file, GPUM_EXPORT_JSONL),
                   R"({"type":"activity","name":"Memset","start_ns":300,"end_ns":400,"bytes":64,)"));
    // The copy that overlaps without nesting.
    CHECK(contains(export_of(file, GPUM_EXPORT_PERFETTO), "CUDA device 1, stream 13 (2)"));
}

TEST_CASE_METHOD(Tracing, "records that CUPTI dropped or did not time are counted, and a pause keeps none") {
    gpumetrics::Timeline timeline = start();
    const gpumetrics::Reader reader(timeline);
    cuda_open();
    timeline.pause();
    cuda_launch(1);
    timeline.resume();
    cuda_launch(2);
    add(CUpti_ActivityKernel11{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL}, 0, 0);
    {
        const std::scoped_lock lock(machine.mutex);
        machine.dropped_records = 5;
    }
    timeline = {};
    const Events seen(reader);
    REQUIRE(seen.all.size() == 1);
    CHECK(seen.all[0].time_ns - seen.all[0].start_ns == 2);
    CHECK(seen.dropped == 6);
    CHECK(!machine.has_subscriber);
}

TEST_CASE_METHOD(Tracing, "tracing that cannot start says why, and leaves CUPTI as it was") {
    machine.has_subscriber = true;
    CHECK_FAILS(BUSY, "Another tool in this process has CUPTI", start());
    machine.has_subscriber = false;
    machine.failures["cuptiActivityEnable"] = {27, 2};
    CHECK_FAILS(UNSUPPORTED, "cuptiActivityEnable", start());
    CHECK(!machine.has_subscriber);
    machine.failures = {{"cuInit", {100}}};
    CHECK_FAILS(UNSUPPORTED, "cuInit gave error 100", start());
    CHECK_FAILS(NO_METRICS, "timeline's `activity`",
                (machine.failures.clear(), gpumetrics::Source(context, {.name = "nvidia.activity"})));
}
