#include "doubles/host_clock.hpp"
#include "support/sampling.hpp"

#include <gpumetrics/source.h>

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <csignal>
#include <future>
#include <thread>

using namespace std::chrono_literals;
using gpumetrics::Context;
using gpumetrics::Reader;

namespace {

// A user's source, "sensor", with the metrics a, b and c.
struct Sensor {
    Sensor() {
        const std::array<gpum_custom_metric, 3> metrics{
            {{.key = "a"}, {.key = "b", .storage = GPUM_STORAGE_F64}, {.key = "c", .kind = GPUM_KIND_PERCENT}}};
        auto desc = gpumetrics::sized<gpum_custom_source_desc>({.name = "sensor",
                                                                .user_data = this,
                                                                .metric_count = 3,
                                                                .metric_stride = sizeof metrics[0],
                                                                .metrics = metrics.data()});
        desc.read_now = [](void* self, uint32_t metric, uint64_t* value) {
            return static_cast<Sensor*>(self)->read(metric, *value);
        };
        gpumetrics::check(gpum_context_add_source(context, &desc));
    }

    std::function<gpum_result(uint32_t, uint64_t&)> read;
    Context context;
};

std::vector<Row> take(Reader& reader) {
    Rows rows;
    rows.take_from(reader);
    return rows.all;
}

void wait_for_samples(const gpumetrics::Sampler& sampler, uint64_t count) {
    while (sampler.info().samples < count) std::this_thread::sleep_for(1ms);
}

} // namespace

TEST_CASE("samples are numbered rows whose windows meet") {
    const Context context;
    Sampling sampling(context, "simulated:device.power, twice = 2 * simulated:device.power, process.resident_memory",
                      {}, 1'000'000);
    const int64_t before = host_now_ns();
    sampling.sampler.start();
    sampling.sampler.start();
    CHECK(sampling.sampler.info().is_running == 1);
    CHECK_FAILS(INVALID_OPERATION, "Stop it first", sampling.sampler.tick());
    wait_for_samples(sampling.sampler, 20);
    sampling.sampler.stop();
    const gpum_sampler_info info = sampling.sampler.info();
    const std::vector<Row> rows = take(sampling.reader);
    REQUIRE(rows.size() == info.samples);
    CHECK(info.is_running == 0);
    CHECK(rows.front().start_ns >= before);
    // Each tick is on the grid, or counted as missed.
    CHECK(rows.back().end_ns - rows.front().start_ns >= std::ssize(rows) * 1'000'000);
    for (size_t i = 0; i < rows.size(); ++i) {
        CHECK(rows[i].frame == i);
        CHECK(rows[i].flags == GPUM_ROW_SAMPLE);
        CHECK(rows[i].number("twice") == 241);
        CHECK(rows[i].value("process.resident_memory") > 0);
        CHECK(rows[i].end_ns > rows[i].start_ns);
        if (i > 0) CHECK(rows[i].start_ns == rows[i - 1].end_ns);
    }
}

TEST_CASE("a sampler takes its passes in turn, and statistics skip the rest") {
    const Context context;
    Sampling sampling(context,
                      "simulated:triangles, simulated:pixels, simulated:texels, simulated:cache.hits?level=l1");
    Reader second(sampling.sampler);
    REQUIRE(sampling.sampler.plan().info().pass_count == 2);
    for (int i = 0; i < 5; ++i) {
        const Row row = sampling.tick();
        CHECK(row.status("simulated:texels") == (i % 2 == 0 ? "not_in_this_pass" : "valid"));
        CHECK(row.value("simulated:cache.hits?level=l1") == 18'000);
    }
    gpumetrics::Stats stats(context);
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(std::string(snapshot.names[0]) == "sample");
    CHECK(snapshot.frame->pass == 0);
    CHECK(gpumetrics::summary_of(snapshot, 2, 0).count == 2);
    CHECK(gpumetrics::summary_of(snapshot, 2, 0).mean == 8'294'400);
}

TEST_CASE("a bad period or selection is refused, and a metric of scopes is unsupported") {
    std::vector<std::string> warnings;
    const Context context({.log_callback = keep_warning, .log_user_data = &warnings});
    CHECK_FAILS(INVALID_PARAMETER, "100 microseconds to a day", Sampling(context, "simulated:pixels", {}, 99'999));
    CHECK_FAILS(INVALID_PARAMETER, "100 microseconds to a day", Sampling(context, "simulated:pixels", {}, UINT64_MAX));
    CHECK_FAILS(NOT_FOUND, "Did you mean", Sampling(context, "simulated:pixel"));
    CHECK_FAILS(NOT_FOUND, "There is no process", Sampling(context, "process:*", {.process_id = UINT32_MAX}));
    CHECK(Sampling(context, "cpu.duration").tick().status("cpu.duration") == "unsupported");
    CHECK(contains(warnings.at(0), "measured per scope"));
}

TEST_CASE_METHOD(Sensor, "junk gets a status, its neighbours stay valid, and averages skip it") {
    std::array<uint64_t, 3> values{13'900'000'000'000'000'000U, std::bit_cast<uint64_t>(std::nan("")), 50};
    read = [&](uint32_t metric, uint64_t& value) { return value = values.at(metric), GPUM_SUCCESS; };
    Sampling sampling(context, "sensor:*, none = (sensor:c - 50) / (sensor:c - 50)");
    Reader second(sampling.sampler);
    const Row row = sampling.tick();
    for (const char* name : {"sensor:a", "sensor:b", "none"}) CHECK(row.status(name) == "undefined");
    CHECK(row.value("sensor:c") == 50);
    values = {7, 0, 655};
    CHECK(sampling.tick().status("sensor:c") == "undefined");
    gpumetrics::Stats stats(context);
    stats.add_all(second);
    const gpum_snapshot snapshot = stats.snapshot();
    CHECK(gpumetrics::summary_of(snapshot, 0, 0).mean == 7);
    CHECK(gpumetrics::summary_of(snapshot, 2, 0).mean == 50);
}

TEST_CASE_METHOD(Sensor, "a call that blocks delays no reader, and the ticks that it missed are not made up") {
    std::promise<void> entered;
    std::promise<void> released;
    std::atomic<int> calls = 0;
    read = [&](uint32_t metric, uint64_t& value) {
        if (++calls == 3) {
            entered.set_value();
            released.get_future().wait();
        }
        return value = metric, GPUM_SUCCESS;
    };
    Sampling sampling(context, "sensor:a", {}, 10'000'000);
    sampling.sampler.start();
    entered.get_future().wait();
    // These would never return if they waited for the call.
    CHECK(take(sampling.reader).size() == 2);
    CHECK(!sampling.reader.wait(200ms));
    CHECK(sampling.sampler.info().samples == 2);
    const Reader another(sampling.sampler);
    released.set_value();
    wait_for_samples(sampling.sampler, 8);
    sampling.sampler.stop();

    const std::vector<Row> rows = take(sampling.reader);
    CHECK(sampling.sampler.info().missed_ticks >= 19);
    CHECK(rows.at(1).end_ns - rows.at(1).start_ns >= 200'000'000);
    for (const Row& row : rows) {
        CHECK(row.value("sensor:a") == 0);
        CHECK(row.end_ns - row.start_ns >= 2'500'000);
    }
}

TEST_CASE_METHOD(Sensor, "a lost device gives one row that says so, and then ends its sampler alone") {
    int calls = 0;
    read = [&](uint32_t, uint64_t& value) { return value = 1, ++calls < 3 ? GPUM_SUCCESS : GPUM_ERROR_DEVICE_LOST; };
    Sampling lost(context, "sensor:a", {}, 1'000'000);
    Sampling other(context, "simulated:pixels", {}, 1'000'000);
    lost.sampler.start();
    other.sampler.start();
    for (const gpum_status status : {GPUM_STATUS_VALID, GPUM_STATUS_VALID, GPUM_STATUS_DEVICE_LOST})
        CHECK(lost.reader.wait(1h).status(0, 0) == status);
    CHECK_FAILS(DEVICE_LOST, "every row has been read", lost.reader.wait(1h));
    CHECK(lost.sampler.info().is_device_lost == 1);
    CHECK(lost.sampler.info().is_running == 0);
    CHECK_FAILS(DEVICE_LOST, "Destroy the sampler", lost.sampler.start());
    wait_for_samples(other.sampler, other.sampler.info().samples + 3);
    CHECK(gpum_sampler_destroy(lost.sampler) == GPUM_SUCCESS);
}

TEST_CASE("destroying a sampler wakes its readers, whatever was destroyed before it") {
    std::optional<Context> context(std::in_place);
    Sampling sampling(*context, "simulated:pixels", {}, 3'600'000'000'000);
    context.reset();
    sampling.source = {};
    sampling.sampler.tick();
    sampling.sampler.start();
    const gpumetrics::Batch first = sampling.reader.wait(std::chrono::hours::max());
    CHECK(first.value(0, 0) == 2'073'600);
    CHECK(std::isnan(first.value(gpumetrics::find_column(*first, "absent"), 0)));
    auto batch = gpumetrics::sized<gpum_batch>();
    auto waiting =
        std::async(std::launch::async, [&] { return gpum_reader_wait(sampling.reader, GPUM_WAIT_FOREVER, &batch); });
    sampling.sampler = {};
    CHECK(waiting.get() == GPUM_END);
}

TEST_CASE("a reader that falls behind loses its own oldest samples, and is told") {
    const Context context;
    Sampling sampling(context, "simulated:pixels");
    Reader slow(sampling.sampler, {.max_rows = 80});
    for (uint64_t i = 0; i < 100; ++i) CHECK(sampling.tick().frame == i);
    Rows rows;
    rows.take_from(slow);
    CHECK(rows.dropped_rows == 90);
    CHECK(rows.all.at(0).frame == 90);
}

TEST_CASE_METHOD(Sensor, "the sampler's thread takes a garbage collector's signals, and not the process's") {
    std::atomic<bool> blocks = false;
    read = [&](uint32_t, uint64_t& value) {
        sigset_t mask;
        pthread_sigmask(SIG_BLOCK, nullptr, &mask);
        blocks = sigismember(&mask, SIGINT) == 1 && sigismember(&mask, SIGPROF) == 1 &&
                 sigismember(&mask, SIGRTMIN) == 0 && sigismember(&mask, SIGSEGV) == 0 &&
                 sigismember(&mask, SIGPWR) == 1;
        return value = 1, GPUM_SUCCESS;
    };
    Sampling sampling(context, "sensor:a", {}, 1'000'000);
    // As a program does that waits for this one with signalfd.
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, SIGPWR);
    pthread_sigmask(SIG_BLOCK, &own, nullptr);
    sampling.sampler.start();
    pthread_sigmask(SIG_UNBLOCK, &own, nullptr);
    REQUIRE(sampling.reader.wait(1h));
    sampling.sampler.stop();
    CHECK(blocks);
    sampling.sampler.tick();
    CHECK(!blocks);
}

TEST_CASE("200 children of a process that samples at 1 kHz get errors for its handles, and exit") {
    const Context context;
    Sampling sampling(context, "simulated:device.*", {}, 1'000'000);
    sampling.reader = {};
    sampling.sampler.start();
    // From now on the thread does not allocate, so no sanitizer's lock is held across a fork.
    wait_for_samples(sampling.sampler, 20);
    for (int i = 0; i < 200; ++i) {
        const pid_t child = fork();
        if (child == 0) {
            alarm(20);
            const bool is_refused = gpum_sampler_stop(sampling.sampler) == GPUM_ERROR_INVALID_PARAMETER &&
                                    gpum_sampler_destroy(sampling.sampler) == GPUM_ERROR_INVALID_PARAMETER &&
                                    contains(gpum_last_error_message(), "fork");
            const Context own_context;
            Sampling own(own_context, "simulated:pixels");
            own.sampler.tick();
            _exit(is_refused && own.reader.poll() ? 0 : 1);
        }
        int status = -1;
        REQUIRE(waitpid(child, &status, 0) == child);
        REQUIRE(status == 0);
    }
    wait_for_samples(sampling.sampler, sampling.sampler.info().samples + 2);
}
