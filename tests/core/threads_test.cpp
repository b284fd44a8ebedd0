// On the null driver, which has no lock that could hide a race from ThreadSanitizer.
#include "doubles/null_session.hpp"
#include "support/catch.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>

using gpumetrics::Scope;
using namespace std::chrono_literals;

namespace {

void on_threads(size_t count, const std::function<void(size_t)>& work) {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (size_t i = 0; i < count; ++i) threads.emplace_back(work, i);
}

} // namespace

TEST_CASE("threads record, submit, select and read at once, and every row arrives") {
    constexpr size_t writers = 8;
    constexpr uint64_t submits = 100;
    constexpr uint64_t pairs = 70;
    NullSession fixture;
    std::array<gpumetrics::Reader, 2> readers{std::move(fixture.reader), gpumetrics::Reader(fixture.session)};
    gpumetrics::Stats stats(fixture.context);
    std::atomic<uint64_t> wrong{0};
    std::atomic<size_t> writing{writers};

    const auto write = [&](size_t thread) {
        for (uint64_t submit = 0; submit < submits; ++submit) {
            const gpum_scope group = fixture.session.reserve(submit % 2 == 0 ? "even" : "odd");
            const gpum_recorder recorder = fixture.begin(0, GPUM_VK_RECORDER_COUNT);
            for (uint64_t i = 0; i < pairs; ++i) {
                const uint64_t tag = (submit * pairs) + i;
                const Scope parent(recorder, {.name = std::to_string(tag).c_str(), .parent = group, .tag = tag});
                const Scope child(recorder, "child");
            }
            wrong += uint64_t{gpum_recorder_end(recorder) != GPUM_SUCCESS ||
                              fixture.submit({&recorder, 1}, 0, 1 + thread) != GPUM_SUCCESS};
        }
        --writing;
    };
    const auto steer = [&] {
        for (uint64_t frame = 0; writing > 0; ++frame) {
            fixture.session.select(frame % 2 == 0 ? "gpu.duration" : "pipeline.*");
            fixture.session.end_frame(frame);
            std::ignore = fixture.session.info();
            stats.snapshot();
            std::this_thread::sleep_for(1ms);
        }
    };
    const auto read = [&](size_t which) {
        for (uint64_t children = 0; children < writers * submits * pairs;) {
            const gpumetrics::Batch batch = readers[which].wait(1min);
            if (!batch) return void(++wrong);
            if (which == 0) stats.add(batch);
            for (uint32_t row = 0; row < batch->row_count; ++row) {
                if (std::string_view(batch->names[row]) != "child") continue;
                ++children;
                wrong += uint64_t{batch->parents[row] != batch->ids[row - 1] ||
                                  batch->names[row - 1] != std::to_string(batch->tags[row - 1])};
            }
        }
    };
    on_threads(writers + 3, [&](size_t i) {
        if (i == writers) return steer();
        i < writers ? write(i) : read(i - writers - 1);
    });
    CHECK(wrong == 0);
}

TEST_CASE("objects are destroyed in any order, from any thread, exactly once") {
    for (size_t round = 0; round < 200; ++round) {
        NullSession fixture;
        const gpum_recorder finished = fixture.begin();
        {
            const Scope scope(finished, "scope");
        }
        fixture.finish_frame(finished, 0);
        const gpum_batch_handle batch = fixture.reader.poll().release();
        const gpum_recorder abandoned = fixture.begin();
        const gpum_stats stats = gpumetrics::Stats(fixture.context).release();
        const gpum_source source = gpumetrics::Source(fixture.context, {.name = "simulated"}).release();
        const gpum_selection selection = gpumetrics::Selection(source, "simulated:cache.hits").release();

        const std::array<std::function<gpum_result()>, 7> destroyers{
            [&] { return gpum_context_destroy(fixture.context); },
            [&] { return gpum_session_destroy(fixture.session, 0); },
            [&] { return gpum_reader_destroy(fixture.reader); },
            [&] { return gpum_batch_release(batch); },
            [&] { return gpum_stats_destroy(stats); },
            [&] { return gpum_source_destroy(source); },
            [&] { return gpum_selection_destroy(selection); }};
        std::atomic<size_t> successes{0};
        on_threads(3, [&](size_t thread) {
            for (size_t i = 0; i < destroyers.size(); ++i) {
                successes += size_t{destroyers[(round + (i * (1 + ((round + thread) % 6)))) % destroyers.size()]() ==
                                    GPUM_SUCCESS};
                if (i == round % destroyers.size()) gpum_recorder_release(abandoned);
                auto view = gpumetrics::sized<gpum_batch>();
                gpum_reader_poll(fixture.reader, &view);
            }
        });
        REQUIRE(successes == destroyers.size());
        REQUIRE(gpum_handle_is_alive(abandoned.id) == 0);
    }
}

TEST_CASE("an error can be read from another thread, and reaches the log until the context is destroyed") {
    std::vector<std::string> log;
    const gpumetrics::Context context({.log_callback =
                                           [](void* kept, gpum_log_level, const char* message) {
                                               static_cast<std::vector<std::string>*>(kept)->emplace_back(message);
                                           },
                                       .log_user_data = &log});
    const gpumetrics::Source source(context, {.name = "process"});
    uint32_t index = 0;
    on_threads(1, [&](size_t) { gpum_source_find_metric(source, "nöthing", &index); });

    std::array<char, 1024> message{};
    CHECK(gpum_context_copy_last_error(context, message.data(), message.size()) == GPUM_SUCCESS);
    CHECK(contains(message.data(), "no metric 'nöthing'"));
    CHECK(log == std::vector<std::string>{message.data()});
    const auto inside_character = static_cast<uint32_t>(log.at(0).find("ö") + 2);
    CHECK(gpum_context_copy_last_error(context, message.data(), inside_character) == GPUM_INCOMPLETE);
    CHECK(std::string(message.data()).ends_with("'n"));

    gpum_context_destroy(context);
    CHECK_FAILS(NOT_FOUND, "no metric", source.find_metric("other"));
    CHECK(log.size() == 1);
}
