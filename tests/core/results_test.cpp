#include "doubles/null_session.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

#include <cmath>

using gpumetrics::Scope;
using gpumetrics::summary_of;

namespace {

struct Frames : NullSession {
    Frames() : NullSession(null_driver::session_desc("gpu.duration, pipeline.samples_passed")) {}

    // On the null driver an empty scope lasts one nanosecond.
    void add_frame(const std::vector<std::pair<const char*, int>>& calls) {
        const gpum_recorder recorder = begin();
        for (const auto& [name, count] : calls) {
            for (int i = 0; i < count; ++i) const Scope scope(recorder, name);
        }
        finish_frame(recorder, frame++);
    }

    uint64_t frame = 0;
};

} // namespace

TEST_CASE_METHOD(Frames, "a reader that falls behind loses its oldest rows, counts them, and disturbs no other") {
    gpumetrics::Reader slow(session, {.max_rows = 100});
    for (int i = 0; i < 50; ++i) add_frame({{"scope", 9}});
    Rows kept;
    kept.take_from(slow);
    CHECK(kept.all.size() == 100);
    CHECK(kept.dropped_rows == 400);
    CHECK(kept.all.front().frame == 40);
    Rows all;
    all.take_from(reader);
    CHECK(all.all.size() == 500);
    CHECK(all.dropped_rows == 0);
}

TEST_CASE_METHOD(Frames, "a batch stays as it is until released, whatever else is destroyed") {
    add_frame({{"first", 1}});
    const gpumetrics::Batch batch = reader.poll();
    for (int i = 0; i < 100; ++i) {
        add_frame({{std::to_string(i).c_str(), 1}});
        reader.poll();
    }
    session = {};
    CHECK(Rows().take_from(reader) == GPUM_END);
    reader = {};
    gpum_context_destroy(context);

    CHECK(std::string(batch->names[0]) == "first");
    CHECK(std::string(batch->path_names[batch->paths[0]]) == "first");
    CHECK(std::string(batch->queue_names[0]) == "queue 0");
    CHECK(std::string(gpumetrics::column_of(*batch, 0).unit) == "ns");
    std::array<double, 2> values{};
    CHECK(gpum_batch_read_doubles(batch, 0, values.data(), 2) == GPUM_SUCCESS);
    CHECK(values == std::array<double, 2>{1, 1});
    CHECK(gpum_batch_read_doubles(batch, 1, values.data(), 1) == GPUM_INCOMPLETE);
    CHECK(std::isnan(values[0]));
}

TEST_CASE_METHOD(Frames, "statistics cover the frames of the window") {
    gpumetrics::Stats stats(context, {.window_frames = 101});
    CHECK(stats.snapshot().entry_count == 0);
    for (int i = 0; i < 150; ++i) add_frame({{"warm-up", 1}, {"work", 500}});
    for (int i = 0; i < 101; ++i) add_frame({{"work", 1 + (i * 37 % 101)}});
    stats.add_all(reader);

    const gpum_snapshot snapshot = stats.snapshot();
    REQUIRE(snapshot.entry_count == 2);
    CHECK(snapshot.frame->frame == 250);
    CHECK(snapshot.frame_count == 101);
    CHECK(std::string(snapshot.names[1]) == "work");
    CHECK(std::string(snapshot.queue_names[1]) == "queue 0");
    const gpum_summary time = summary_of(snapshot, 0, 1);
    CHECK(time.count == 101);
    CHECK(time.last == 65);
    CHECK(snapshot.calls[1] == 65);
    CHECK(std::array{time.min, time.mean, time.median, time.p95, time.p99, time.max} ==
          std::array<double, 6>{1, 51, 51, 96, 100, 101});

    const gpum_summary samples = summary_of(snapshot, 1, 1);
    CHECK(samples.count == 0);
    CHECK(samples.last_status == GPUM_STATUS_NOT_COLLECTED);
    for (const double value : {samples.last, samples.mean, samples.min, samples.median, samples.p99})
        CHECK(std::isnan(value));
}

TEST_CASE_METHOD(Frames, "a snapshot is the last complete frame, in tree order, with rows that keep their places") {
    gpumetrics::Stats stats(context);
    add_frame({{"a", 1}, {"b", 2}});
    gpum_recorder recorder = begin();
    {
        const Scope a(recorder, "a");
        const Scope child(recorder, "child");
    }
    finish_frame(recorder, frame++);
    add_frame({});
    recorder = begin();
    {
        const Scope unfinished(recorder, "unfinished");
    }
    gpum_recorder_end(recorder);
    REQUIRE(submit({&recorder, 1}) == GPUM_SUCCESS);
    stats.add_all(reader);

    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(snapshot.frame->frame == 1);
    CHECK(std::vector<std::string>(snapshot.names, snapshot.names + snapshot.entry_count) ==
          std::vector<std::string>{"frame", "a", "child", "b"});
    CHECK(std::vector(snapshot.depths, snapshot.depths + 4) == std::vector<uint32_t>{0, 1, 2, 1});
    CHECK(std::vector(snapshot.calls, snapshot.calls + 4) == std::vector<uint32_t>{1, 1, 1, 0});
    CHECK(std::isnan(summary_of(snapshot, 0, 3).last));
    CHECK(summary_of(snapshot, 0, 3).mean == 2);
    CHECK(summary_of(snapshot, 0, 1).median == 2);
}

TEST_CASE_METHOD(Frames, "statistics leave out a frame that lost rows or scopes, and survive a new selection") {
    gpumetrics::Stats stats(context);
    add_frame({{"work", 3}});
    stats.add_all(reader);

    for (int half = 0; half < 2; ++half) {
        const gpum_recorder recorder = begin();
        {
            const Scope scope(recorder, "work");
        }
        gpum_recorder_end(recorder);
        REQUIRE(submit({&recorder, 1}) == GPUM_SUCCESS);
        if (half == 0) CHECK(reader.poll());
    }
    session.end_frame(frame++);
    add_frame({{"work", 1}, {nullptr, 1}});
    session.select("pipeline.input_vertices, gpu.duration");
    add_frame({{"work", 5}});
    stats.add_all(reader);

    const gpum_snapshot snapshot = stats.snapshot();
    const gpum_summary time = summary_of(snapshot, gpumetrics::find_column(snapshot, "gpu.duration"), 1);
    CHECK(time.count == 2);
    CHECK(time.min == 3);
    CHECK(time.max == 5);

    Frames other;
    other.add_frame({{"work", 1}});
    CHECK_FAILS(INVALID_PARAMETER, "another session", stats.add_all(other.reader));
}

TEST_CASE_METHOD(Frames, "slot use stays flat over 100,000 rounds of submitting two recorders and discarding one",
                 "[one-thread]") {
    uint32_t early_slots = 0;
    uint64_t rows = 0;
    for (uint64_t round = 0; round < 100'000; ++round) {
        std::array<gpum_recorder, 3> recorders{};
        for (gpum_recorder& recorder : recorders) {
            recorder = begin();
            {
                const Scope scope(recorder, "scope");
            }
            gpum_recorder_end(recorder);
        }
        submit({&recorders[2], 1});
        submit({recorders.data(), 1});
        gpum_recorder_release(recorders[1]);
        while (const gpumetrics::Batch batch = reader.poll()) rows += batch->row_count;
        if (round == 10) early_slots = session.info().query_slots;
    }
    CHECK(rows == 200'000);
    CHECK(session.info().query_slots == early_slots);
}

TEST_CASE_METHOD(Frames, "a program that never collects and never ends a frame stays bounded") {
    gpumetrics::Reader forgotten(session, {.max_rows = 2000});
    reader = {};
    for (uint64_t number = 0; number < 20'000; ++number) {
        const gpum_recorder recorder = begin();
        {
            const Scope scope(recorder, "scope");
        }
        gpum_recorder_end(recorder);
        if (submit({&recorder, 1}, number) != GPUM_SUCCESS) FAIL(gpum_last_error_message());
    }
    const gpum_session_info info = session.info();
    CHECK(info.submits_in_flight <= 32);
    CHECK(info.query_slots <= 6144);
    CHECK(info.dropped_scopes == 0);
    Rows rows;
    rows.take_from(forgotten);
    // The last 32 submits and their frames are collected by this poll, after the kept rows have been taken.
    CHECK(rows.all.size() <= 2000 + 64);
    CHECK(rows.all.size() + rows.dropped_rows == 20'000 + (20'000 - 1024));
}

TEST_CASE_METHOD(Frames, "a snapshot does not keep showing an old frame while every scope is dropped") {
    gpumetrics::Stats stats(context);
    add_frame({{"work", 1}});
    add_frame({{nullptr, 1}});
    stats.add_all(reader);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(snapshot.frame->frame == 1);
    CHECK(snapshot.frame->dropped_scopes == 1);
    CHECK(summary_of(snapshot, 0, 0).last_status == GPUM_STATUS_DROPPED);
    CHECK(std::isnan(summary_of(snapshot, 0, 1).last));
}
