#include "support/events.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <future>
#include <map>
#include <set>
#include <thread>

using namespace std::chrono_literals;
using gpumetrics::Zone;

extern "C" void record_from_c(int64_t (*value)());

namespace {

struct Recording {
    explicit Recording(const gpum_timeline_desc& desc = {}) : timeline(context, desc) {}

    Events events() {
        timeline.flush();
        return Events(reader);
    }

    gpumetrics::Context context;
    gpumetrics::Timeline timeline;
    gpumetrics::Reader reader{timeline};
};

// Fails unless each thread's ends match its begins. Gives the number of zones.
uint64_t count_whole_zones(const Events& events) {
    std::map<uint64_t, std::vector<const Event*>> open;
    uint64_t zones = 0;
    for (const Event& event : events.all) {
        std::vector<const Event*>& stack = open[event.track_id];
        if (event.kind == GPUM_EVENT_ZONE_BEGIN) stack.push_back(&event);
        if (event.kind != GPUM_EVENT_ZONE_END) continue;
        if (stack.empty() || stack.back()->name != event.name || stack.back()->time_ns != event.start_ns)
            FAIL("An end has no begin: " << event);
        stack.pop_back();
        ++zones;
    }
    for (const auto& [track, stack] : open) CHECK(stack.empty());
    return zones;
}

// Gives the number of zones.
uint64_t record_tree(int depth) {
    const Zone zone(depth % 2 == 0 ? "even" : "odd");
    return depth == 0 ? 1 : 1 + record_tree(depth - 1) + record_tree(depth - 1);
}

} // namespace

TEST_CASE_METHOD(Recording, "events come back in order, with their times, values and thread") {
    std::vector<int64_t> brackets;
    uint32_t thread_id = 0;
    int cpu = 0;
    std::jthread([&] {
        cpu_set_t cpus{};
        CPU_SET(cpu = sched_getcpu(), &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        setpriority(PRIO_PROCESS, thread_id = gettid(), 19);
        gpum_thread_set_name("physics");
        // The first round takes the slow path, and the last is collected later than the rest.
        for (int round = 0; round < 3; ++round) {
            brackets.push_back(gpum_now_ns());
            GPUM_ZONE("outer");
            Zone step(std::string("first").c_str());
            std::this_thread::sleep_for(6ms);
            step.next("second");
            GPUM_MARK("mark");
            GPUM_VALUE_I64("integer", INT64_MIN);
            GPUM_VALUE_F64("real", -0.0);
        }
        brackets.push_back(gpum_now_ns());
    }).join();

    const Events seen = events();
    const std::string round = "+outer +first -first +second !mark =integer =real -second -outer";
    REQUIRE(seen.outline() == round + " " + round + " " + round);
    CHECK(std::ranges::is_sorted(seen.all, {}, &Event::time_ns));
    for (size_t i = 0; i < 3; ++i) {
        const Event* const own = &seen.all[9 * i];
        CHECK(own[0].time_ns >= brackets[i] - 2000);
        CHECK(own[8].time_ns <= brackets[i + 1] + 2000);
        CHECK(own[2].time_ns - own[2].start_ns >= 5'990'000);
        CHECK(own[2].time_ns == own[3].time_ns);
        CHECK(own[4].value == GPUM_NO_VALUE);
        CHECK(std::pair(own[5].kind, own[5].value) ==
              std::pair<gpum_event_kind, uint64_t>(GPUM_EVENT_I64, 1ULL << 63U));
        CHECK(std::pair(own[6].kind, own[6].value) ==
              std::pair<gpum_event_kind, uint64_t>(GPUM_EVENT_F64, std::bit_cast<uint64_t>(-0.0)));
    }
    for (const Event& event : seen.all) {
        CHECK(std::tuple(event.track, event.thread_id, event.process_id, event.cpu, event.priority) ==
              std::tuple("physics", thread_id, static_cast<uint32_t>(getpid()), cpu, 19));
    }
    CHECK(seen.dropped == 0);
}

TEST_CASE("the C macros record, and while nothing is recorded they evaluate nothing") {
    static int calls = 0;
    const auto value = [] { return int64_t{++calls}; };
    record_from_c(value);
    Recording recording;
    record_from_c(value);
    recording.timeline.pause();
    record_from_c(value);
    CHECK(recording.events().outline() == "+a +b -b +c !mark =i =f -c -a");
    CHECK(calls == 1);
}

TEST_CASE_METHOD(Recording, "pausing leaves zones whole") {
    {
        Zone before("before");
        timeline.pause();
        CHECK(timeline.info().is_paused == 1);
        Zone during("during");
        gpum_mark(gpum_event_name_intern("unseen"));
        for (uint64_t id = 0; id < 3000; ++id) record("unseen", {.kind = GPUM_EVENT_SPAN_BEGIN, .context_id = id});
        CHECK(record("unseen", {.kind = GPUM_EVENT_MARK}) == GPUM_NOT_READY);
        before.next("unseen");
        timeline.resume();
        for (uint64_t id = 0; id < 3000; ++id) record("unseen", {.kind = GPUM_EVENT_SPAN_END, .context_id = id});
        during.next("after");
    }
    const Events seen = events();
    CHECK(seen.outline() == "+before -before +after -after");
    CHECK(seen.dropped == 0);
}

TEST_CASE_METHOD(Recording, "a context id follows its thread, and joins a span's ends on two threads") {
    // A time in the future holds back what follows it.
    timeline.flush();
    record_at(gpum_now_ns() + 1'000'000'000, GPUM_EVENT_MARK, "vsync");
    record("job", {.kind = GPUM_EVENT_SPAN_BEGIN, .context_id = 3});
    std::jthread([] { record("job", {.kind = GPUM_EVENT_SPAN_END, .context_id = 3}); }).join();
    REQUIRE(events().of_kind(GPUM_EVENT_SPAN_END).at(0).start_ns != GPUM_NO_TIME);

    gpum_thread_set_context(UINT64_MAX);
    record("job", {.kind = GPUM_EVENT_SPAN_BEGIN});
    record("job", {.kind = GPUM_EVENT_SPAN_BEGIN, .context_id = 2});
    timeline.flush();
    {
        GPUM_ZONE("zone");
        gpum_thread_set_context(0);
    }
    GPUM_MARK("plain");
    std::jthread([] {
        record("job", {.kind = GPUM_EVENT_SPAN_END, .context_id = 2});
        gpum_thread_set_context(8);
        record("job", {.kind = GPUM_EVENT_SPAN_END});
    }).join();

    const Events seen = events();
    REQUIRE(seen.outline() == "(job (job +zone -zone !plain )job )job");
    std::vector<uint64_t> contexts;
    for (const Event& event : seen.all) contexts.push_back(event.context_id);
    CHECK(contexts == std::vector<uint64_t>{0, 2, UINT64_MAX, UINT64_MAX, 0, 2, 0});
    CHECK(seen.all[5].start_ns == seen.all[1].time_ns);
    CHECK(seen.all[6].start_ns == seen.all[0].time_ns);
    CHECK(seen.all[6].thread_id != seen.all[0].thread_id);
}

TEST_CASE_METHOD(Recording, "threads that take turns are read back in that order, across many blocks") {
    constexpr int64_t turns = 20'000;
    std::mutex mutex;
    int64_t turn = 0;
    const auto take_turns = [&] {
        for (int64_t i = 0; i < turns / 4; ++i) {
            const std::scoped_lock lock(mutex);
            GPUM_VALUE_I64("turn", turn++);
        }
    };
    {
        const std::array threads{std::jthread(take_turns), std::jthread(take_turns), std::jthread(take_turns),
                                 std::jthread(take_turns)};
    }
    const Events seen = events();
    REQUIRE(seen.all.size() == turns);
    CHECK(std::ranges::is_sorted(seen.all, {}, &Event::value));
}

TEST_CASE_METHOD(Recording, "a vendor's buffer comes back byte for byte") {
    std::string bytes(GENERATE(0U, 17U, GPUM_MAX_BUFFER_BYTES), 'x');
    for (size_t i = 0; i < bytes.size(); i += 7) bytes[i] = static_cast<char>(i);
    const gpum_event_desc desc{
        .data = bytes.data(), .size = static_cast<uint32_t>(bytes.size()), .version = UINT32_MAX, .span_ns = 40};
    CHECK(record_at(100, GPUM_EVENT_BUFFER, "vendor", desc) == GPUM_SUCCESS);
    GPUM_MARK("after");
    const Events seen = events();
    REQUIRE(seen.outline() == "#vendor !after");
    CHECK(std::tuple(seen.all[0].start_ns, seen.all[0].time_ns, seen.all[0].version) ==
          std::tuple(60, 100, UINT32_MAX));
    CHECK((seen.all[0].data == bytes));
    timeline.flush();
    CHECK(timeline.info().buffer_bytes_used < 1 << 20);
}

TEST_CASE_METHOD(Recording, "mistakes are refused or counted, and spoil nothing else") {
    CHECK_FAILS(BUSY, "has a timeline already", gpumetrics::Timeline(context));
    CHECK_FAILS(INVALID_PARAMETER, "at least 1 MiB", gpumetrics::Timeline(context, {.buffer_bytes = 4096}));
    CHECK_FAILS(INVALID_PARAMETER, "`kind` 8", record("x", {.kind = GPUM_EVENT_ACTIVITY}));
    CHECK_FAILS(INVALID_PARAMETER, "lacks GPUM_EVENT_HAS_TIME", record("x", {.time_ns = 5}));
    CHECK_FAILS(INVALID_PARAMETER, "at most 4 MiB", record("x", {.kind = GPUM_EVENT_BUFFER, .size = UINT32_MAX}));
    CHECK_FAILS(INVALID_PARAMETER, "`data` is null", record("x", {.kind = GPUM_EVENT_BUFFER, .size = 1}));
    CHECK(gpum_event_name_intern(std::string(5000, 'x').c_str()) == 0);
    CHECK(contains(gpum_last_error_message(), "longer than 4096"));

    const gpum_zone outer = gpum_zone_begin(gpum_event_name_intern("outer"));
    const gpum_zone inner = gpum_zone_begin(gpum_event_name_intern("inner"));
    gpum_zone_end(gpum_zone_begin(0));
    gpum_zone_end(gpum_zone_begin(UINT32_MAX));
    gpum_zone_end(outer);
    gpum_zone_end(inner);
    gpum_zone_end(inner);
    const Events seen = events();
    REQUIRE(seen.outline() == "+outer +inner -outer -inner -inner");
    CHECK(seen.all[2].start_ns == seen.all[0].time_ns);
    CHECK(seen.all[3].start_ns == seen.all[1].time_ns);
    CHECK(seen.all[4].start_ns == GPUM_NO_TIME);
    CHECK(seen.dropped == 2);

    timeline = {};
    CHECK(Events(reader).result == GPUM_END);
    CHECK_FAILS(INVALID_PARAMETER, "does not report GPU activity",
                gpumetrics::Timeline(context, {.activity = "process"}));
    CHECK_FAILS(UNSUPPORTED, "switched off", gpumetrics::Timeline(context, {.activity = " PowerVR,"}));
    CHECK(gpumetrics::Timeline(context, {.is_paused = 1}).info().is_paused == 1);
}

TEST_CASE("when the threads outrun the collector, whole zones are dropped and counted, within the bound") {
    // The first warning holds up the thread that collects.
    static std::atomic<int> stage;
    stage = 0;
    const gpumetrics::Context context({.log_callback = [](void*, gpum_log_level, const char*) {
        stage = 1;
        while (stage == 1) std::this_thread::sleep_for(1ms);
    }});
    constexpr uint64_t bound = 1 << 20;
    gpumetrics::Timeline timeline(context, {.buffer_bytes = bound});
    const gpumetrics::Reader reader(timeline);
    gpum_mark(0);
    while (stage == 0) std::this_thread::sleep_for(1ms);

    std::atomic<uint64_t> made{1};
    std::atomic<uint64_t> most_used{0};
    const auto flood = [&](uint64_t id) {
        const Zone outer("outer");
        made += 1 + record_tree(14) + 1;
        record("late", {.kind = GPUM_EVENT_SPAN_BEGIN, .context_id = id});
        record("late", {.kind = GPUM_EVENT_SPAN_END, .context_id = id});
        most_used = timeline.info().buffer_bytes_used;
    };
    {
        const std::array threads{std::jthread(flood, 1), std::jthread(flood, 2), std::jthread(flood, 3)};
    }
    stage = 2;
    timeline.flush();
    made += record_tree(3);
    timeline.flush();

    const Events seen(reader);
    const size_t spans = seen.of_kind(GPUM_EVENT_SPAN_END).size();
    CHECK(seen.of_kind(GPUM_EVENT_SPAN_BEGIN).size() == spans);
    CHECK(count_whole_zones(seen) + spans + seen.dropped == made);
    CHECK(seen.dropped > 60'000);
    CHECK(timeline.info().dropped_events == seen.dropped);
    CHECK(most_used <= bound);
    CHECK(most_used > bound / 2);
    CHECK(seen.all.back().name == "odd");
}

TEST_CASE_METHOD(Recording, "a reader that falls behind loses whole zones, and disturbs no other") {
    const gpumetrics::Reader slow(timeline, {.max_rows = 1000});
    uint64_t made = 2;
    {
        const Zone outer("outer");
        record("span", {.kind = GPUM_EVENT_SPAN_BEGIN, .context_id = 9});
        for (int i = 0; i < 4; ++i) made += record_tree(11);
        record("span", {.kind = GPUM_EVENT_SPAN_END, .context_id = 9});
    }
    CHECK(count_whole_zones(events()) + 1 == made);
    const Events some(slow);
    const std::vector<Event> spans = some.of_kind(GPUM_EVENT_SPAN_END);
    CHECK(count_whole_zones(some) + spans.size() + some.dropped == made);
    CHECK(some.dropped > made / 2);
    CHECK(some.all.back().name == "outer");
    for (const Event& span : spans) CHECK(span.start_ns != GPUM_NO_TIME);
}

TEST_CASE("idle threads do not keep the buffer from the others") {
    const gpumetrics::Context context;
    gpumetrics::Timeline timeline(context);
    pthread_barrier_t barrier{};
    pthread_barrier_init(&barrier, nullptr, 18);
    const auto meet = [&] { pthread_barrier_wait(&barrier); };
    const auto work = [&] {
        for (int i = 0; i < 9000; ++i) GPUM_MARK("to reach full blocks");
        meet();
        meet();
        const std::string bytes(57'000, 'x');
        record("buffer", {.kind = GPUM_EVENT_BUFFER, .data = bytes.data(), .size = 57'000});
        meet();
        meet();
    };
    std::vector<std::jthread> threads(17);
    for (std::jthread& thread : threads) thread = std::jthread(work);
    meet();
    timeline = {};
    timeline = gpumetrics::Timeline(context, {.buffer_bytes = 1 << 20});
    meet();
    meet();
    timeline.flush();
    timeline.flush();
    CHECK(timeline.info().buffer_bytes_used < 100'000);
    meet();
}

TEST_CASE("one worker lives through 100 timelines") {
    std::atomic<uint64_t> rounds{0};
    const std::jthread worker([&](const std::stop_token& stop) {
        for (; !stop.stop_requested(); ++rounds) {
            GPUM_ZONE("work");
            std::this_thread::sleep_for(20us);
        }
    });
    for (int i = 0; i < 100; ++i) {
        const int64_t start_ns = gpum_now_ns();
        Recording recording;
        for (const uint64_t until = rounds + 3; rounds < until;) std::this_thread::yield();
        const Events seen = recording.events();
        REQUIRE(contains(seen.outline(), "+work -work"));
        REQUIRE(seen.all.front().time_ns >= start_ns - 2000);
    }
}

TEST_CASE_METHOD(Recording, "10,000 short threads each give their event, and leave nothing behind") {
    const size_t count = is_sanitized ? 1000 : 10'000;
    const uint64_t used_before = timeline.info().buffer_bytes_used;
    for (size_t i = 0; i < count; ++i) std::jthread([i] { GPUM_VALUE_I64("thread", static_cast<int64_t>(i)); }).join();
    const Events seen = events();
    std::set<uint64_t> values;
    std::set<uint64_t> tracks;
    for (const Event& event : seen.all) values.insert(event.value), tracks.insert(event.track_id);
    CHECK(values.size() == count);
    CHECK(tracks.size() == count);
    timeline.flush();
    CHECK(timeline.info().buffer_bytes_used <= used_before);
}

TEST_CASE_METHOD(Recording, "a thread may record from its destructors") {
    pthread_key_t key{};
    REQUIRE(pthread_key_create(&key, [](void*) { GPUM_MARK("key"); }) == 0);
    std::jthread([&] {
        struct Last {
            ~Last() { GPUM_MARK("thread_local"); }
        };
        thread_local const Last last;
        pthread_setspecific(key, &last);
        GPUM_MARK("body");
    }).join();
    pthread_key_delete(key);
    const Events seen = events();
    REQUIRE(seen.outline() == "!body !thread_local !key");
    CHECK(seen.all[2].track_id == seen.all[0].track_id);
}

// A sanitizer allows no new thread in the child of a process that has several.
TEST_CASE_METHOD(Recording, "a child of fork records nothing into its parent's timeline, and can have its own",
                 "[one-thread]") {
    GPUM_MARK("parent");
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        GPUM_MARK("lost");
        Recording own;
        GPUM_MARK("child");
        const Events seen = own.events();
        _exit(seen.outline() == "!child" && seen.all[0].thread_id == static_cast<uint32_t>(getpid()) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
    CHECK(events().outline() == "!parent");
}
