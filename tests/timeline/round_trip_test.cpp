#include "doubles/null_session.hpp"
#include "support/events.hpp"
#include "support/rows.hpp"

#include <bit>
#include <cstring>
#include <map>
#include <random>
#include <thread>

namespace {

// Makes events of every kind, and says what each is to come back as.
class RandomEvents {
public:
    explicit RandomEvents(uint32_t seed) : random_(seed) {}

    void add_one() {
        const uint64_t choice = random_() % 16;
        time_ = next_time();
        if (choice < 5 && open_.size() < 200) return begin_zone();
        if (choice < 10 && !open_.empty()) return end_zone();
        Event event = start(static_cast<gpum_event_kind>(GPUM_EVENT_MARK + (random_() % 6)), any_name());
        gpum_event_desc desc{};
        if (random_() % 3 == 0) event.context_id = desc.context_id = extreme() | 1U;
        if (event.kind == GPUM_EVENT_I64 || event.kind == GPUM_EVENT_F64) event.value = desc.value = extreme();
        if (event.kind == GPUM_EVENT_SPAN_BEGIN || event.kind == GPUM_EVENT_SPAN_END) choose_span(event, desc);
        if (event.kind == GPUM_EVENT_BUFFER) {
            event.data = std::string(random_() % 50, static_cast<char>(random_()));
            desc = {.context_id = desc.context_id,
                    .data = event.data.data(),
                    .size = static_cast<uint32_t>(event.value = event.data.size()),
                    .version = event.version = static_cast<uint32_t>(extreme()),
                    .span_ns = extreme()};
            event.start_ns = static_cast<int64_t>(static_cast<uint64_t>(time_) - desc.span_ns);
        }
        finish(event, desc);
        if (random_() % 8 == 0) gpum_thread_set_context(context_id_ = extreme());
    }

    std::vector<Event> expected;

private:
    // On either side of a power of two, which every width limit is.
    uint64_t near_a_limit() { return (uint64_t{1} << (random_() % 64)) + (random_() % 3) - 1; }

    uint64_t extreme() {
        constexpr std::array<uint64_t, 6> extremes{0, 1, UINT64_MAX, INT64_MAX, 1ULL << 63U, 0x7FF8'0000'0000'0001};
        return random_() % 2 == 0 ? extremes[random_() % extremes.size()] : near_a_limit();
    }

    int64_t next_time() {
        const uint64_t choice = random_() % 8;
        const uint64_t step = choice < 4 ? random_() % 600 : choice < 7 ? near_a_limit() : 0 - near_a_limit();
        const auto time = static_cast<int64_t>(random_() % 100 == 0 ? extreme() : static_cast<uint64_t>(time_) + step);
        return time != GPUM_NO_TIME ? time : time + 1;
    }

    std::string any_name() { return "name " + std::to_string(random_() % 2 == 0 ? random_() % 6 : random_() % 70'000); }

    Event start(gpum_event_kind kind, std::string name) const {
        return {.kind = kind, .name = std::move(name), .time_ns = time_, .context_id = context_id_};
    }

    void finish(const Event& event, const gpum_event_desc& desc = {}) {
        if (record_at(time_, event.kind, event.name.c_str(), desc) != GPUM_SUCCESS)
            FAIL("It was not recorded: " << event);
        expected.push_back(event);
    }

    void begin_zone() { finish(open_.emplace_back(start(GPUM_EVENT_ZONE_BEGIN, any_name()))); }

    void end_zone() {
        Event event = start(GPUM_EVENT_ZONE_END, open_.back().name);
        event.start_ns = open_.back().time_ns;
        event.context_id = open_.back().context_id;
        open_.pop_back();
        finish(event);
    }

    void choose_span(Event& event, gpum_event_desc& desc) {
        event.name = "span";
        event.context_id = desc.context_id = 1 + (random_() % 9);
        const auto open = spans_.extract(event.context_id);
        event.kind = open ? GPUM_EVENT_SPAN_END : GPUM_EVENT_SPAN_BEGIN;
        open ? event.start_ns = open.mapped() : spans_[event.context_id] = time_;
    }

    std::mt19937_64 random_;
    int64_t time_ = 0;
    uint64_t context_id_ = 0;
    std::vector<Event> open_;
    std::map<uint64_t, int64_t> spans_;
};

void check_same(const std::vector<Event>& actual, const std::vector<Event>& expected) {
    const auto [ours, theirs] = std::ranges::mismatch(actual, expected);
    if (ours != actual.end() && theirs != expected.end()) REQUIRE(*ours == *theirs);
    CHECK(actual.size() == expected.size());
}

auto fields_of(const Row& row) {
    return std::tie(row.name, row.path, row.queue, row.frame, row.submit, row.id, row.parent, row.tag, row.path_id,
                    row.index, row.boundary, row.flags, row.start_ns, row.end_ns, row.cells, row.storages);
}

} // namespace

TEST_CASE("every kind of event survives a capture, whatever its time, value and name") {
    static const bool has_many_names = [] {
        for (int i = 0; i < 70'000; ++i) gpum_event_name_intern(("name " + std::to_string(i)).c_str());
        return gpum_event_name_intern("name 69999") > 65'536;
    }();
    REQUIRE(has_many_names);
    const gpum_codec codec = GENERATE(as<gpum_codec>{}, GPUM_CODEC_FAST, GPUM_CODEC_DENSE);
    const uint32_t seed = GENERATE(range(0U, is_sanitized ? 1U : 6U));
    CAPTURE(codec, seed);
    const gpumetrics::Context context;
    gpumetrics::Timeline timeline(context);
    const gpumetrics::Reader reader(timeline);
    std::string bytes;
    gpumetrics::Capture capture(context, {.codec = codec, .output = output_to(bytes)});
    capture.add(timeline);

    RandomEvents made(seed);
    for (int i = 1; i <= 20'000; ++i) {
        made.add_one();
        if (i % 7001 == 0) capture.flush();
    }
    gpum_thread_set_context(0);
    capture.close();

    std::vector<Event> live = Events(reader).all;
    const Events stored(open_bytes(context, bytes));
    CHECK(stored.result == GPUM_END);
    check_same(stored.all, live);
    for (Event& event : live)
        event = {event.kind,       event.name,  event.time_ns, event.start_ns,
                 event.context_id, event.value, event.version, event.data};
    check_same(live, made.expected);
}

TEST_CASE("timed zones on several threads survive a capture, and its conversion to the other codec") {
    const gpum_codec codec = GENERATE(as<gpum_codec>{}, GPUM_CODEC_FAST, GPUM_CODEC_DENSE);
    const gpumetrics::Context context;
    gpumetrics::Timeline timeline(context);
    const gpumetrics::Reader reader(timeline);
    std::string bytes;
    gpumetrics::Capture capture(context, {.codec = codec, .output = output_to(bytes)});
    capture.add(timeline);
    constexpr int count = is_sanitized ? 3000 : 30'000;
    const auto work = [](const char* name) {
        for (int i = 0; i < count; ++i) {
            if (i == count / 2) gpum_thread_set_name(name);
            gpumetrics::Zone zone(i % 3 == 0 ? name : "common");
            if (i % 5 == 0) zone.next("next");
        }
    };
    {
        const std::array threads{std::jthread(work, "one"), std::jthread(work, "two"), std::jthread(work, "three")};
    }
    capture.close();
    const Events live(reader);
    REQUIRE(std::ssize(live.all) == 3 * 2 * (count + (count / 5)));
    check_same(Events(open_bytes(context, bytes)).all, live.all);

    std::string converted;
    gpumetrics::Capture copy(context, {.codec = 1 - codec, .output = output_to(converted)});
    gpumetrics::File file = open_bytes(context, bytes);
    while (const gpumetrics::Batch batch = file.poll()) copy.add(batch);
    copy.close();
    check_same(Events(open_bytes(context, converted)).all, live.all);
}

TEST_CASE("frames that overlap a change of selection are all in a capture's statistics") {
    NullSession fixture;
    std::string bytes;
    gpumetrics::Capture capture(fixture.context, {.output = output_to(bytes)});
    capture.add(fixture.session);
    for (const uint64_t frame : {0, 1}) {
        if (frame == 1) fixture.session.select("cpu.duration");
        const gpum_recorder recorder = fixture.begin();
        gpum_scope_end(recorder, gpum_scope_begin(recorder, "scope"));
        gpumetrics::check(gpum_recorder_end(recorder));
        gpumetrics::check(fixture.submit({&recorder, 1}, frame));
        capture.flush();
    }
    fixture.session.end_frame(1);
    fixture.session = {};
    capture.close();

    gpumetrics::File file = open_bytes(fixture.context, bytes);
    gpumetrics::Stats stats(fixture.context);
    stats.add_all(file);
    CHECK(stats.snapshot().frame_count == 2);
}

TEST_CASE("rows survive a capture, and give the same statistics") {
    const gpum_codec codec = GENERATE(as<gpum_codec>{}, GPUM_CODEC_FAST, GPUM_CODEC_DENSE);
    gpum_vk_session_desc desc = null_driver::session_desc();
    desc.metrics = "gpu.duration, gpu.duration@exclusive, pipeline.input_vertices, share=cpu.duration/gpu.duration";
    desc.max_scopes = 200'000;
    NullSession fixture(desc);
    gpumetrics::Reader for_stats(fixture.session);
    std::string bytes;
    gpumetrics::Capture capture(fixture.context, {.codec = codec, .output = output_to(bytes)});
    capture.add(fixture.session);
    CHECK_FAILS(INVALID_OPERATION, "already", capture.add(fixture.session));

    std::mt19937_64 random(codec);
    const gpum_scope reserved = fixture.session.reserve("reserved");
    for (uint64_t frame = 0; frame < 30; ++frame) {
        if (frame == 10 || frame == 20) fixture.session.select(frame == 10 ? "cpu.duration@draw" : desc.metrics);
        const gpum_recorder recorder = fixture.begin(0, frame % 2 == 0 ? GPUM_VK_RECORDER_COUNT : 0);
        // More than one stored batch holds.
        const uint64_t scopes = frame == 25 && codec == GPUM_CODEC_FAST && !is_sanitized ? 33'000 : 1 + (random() % 20);
        for (uint64_t i = 0; i < scopes; ++i) {
            const gpumetrics::Scope outer(recorder,
                                          {.name = i % 2 == 0 ? "even" : "odd", .parent = reserved, .tag = random()});
            const gpumetrics::Scope inner(recorder, {.boundary = GPUM_BOUNDARY_DRAW, .name = "draw"});
        }
        // Deeper than scopes can nest.
        gpum_scope above{};
        for (int i = 0; frame == 15 && i < 1100; ++i)
            above = gpumetrics::Scope(recorder, {.name = "chain", .parent = above});
        gpumetrics::check(gpum_recorder_end(recorder));
        gpumetrics::check(fixture.submit({&recorder, 1}, frame, 1 + (frame % 3)));
        fixture.session.end_frame(frame);
    }
    fixture.session = {};
    capture.close();

    Rows live;
    Rows stored;
    live.take_from(fixture.reader);
    CHECK(stored.take_from(open_bytes(fixture.context, bytes)) == GPUM_END);
    CHECK(std::ranges::equal(stored.all, live.all, {}, fields_of, fields_of));
    REQUIRE(stored.frames.size() == 30);
    CHECK(std::memcmp(stored.frames.data(), live.frames.data(), 30 * sizeof(gpum_frame)) == 0);

    uint32_t submits = 0;
    gpumetrics::File again = open_bytes(fixture.context, bytes);
    while (const gpumetrics::Batch batch = again.poll()) submits += batch->submit_record_count;
    CHECK(submits == 30);

    gpumetrics::File file = open_bytes(fixture.context, bytes);
    gpumetrics::Stats from_file(fixture.context);
    gpumetrics::Stats from_session(fixture.context);
    from_file.add_all(file);
    from_session.add_all(for_stats);
    const gpum_snapshot ours = from_file.snapshot();
    const gpum_snapshot theirs = from_session.snapshot();
    CAPTURE(ours.frame_count, theirs.frame_count, theirs.entry_count, theirs.column_count);
    REQUIRE(ours.column_count == 4);
    REQUIRE(ours.entry_count == 1106);
    CHECK(gpumetrics::summary_of(ours, 3, 2).count > 5);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): NaN must match
    const int order = std::memcmp(ours.summaries, theirs.summaries, size_t{4} * 1106 * sizeof(gpum_summary));
    CHECK(order == 0);
    CHECK(gpumetrics::column_of(ours, 0).description == std::string(gpumetrics::column_of(theirs, 0).description));
}
