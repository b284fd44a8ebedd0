// What can go wrong with a file, and the flight recorder.
#include "timeline/specimen.hpp"

#include "support/rows.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <span>
#include <thread>

using namespace std::chrono_literals;
using gpumetrics::Capture;
using gpumetrics::File;

namespace {

struct Contents {
    std::vector<std::string> items;
    gpum_result result = GPUM_SUCCESS;
    bool is_cut_short = false;
};

Contents contents_of(gpum_context context, const std::string& bytes) {
    Contents contents;
    try {
        File file = open_bytes(context, bytes);
        while (const gpumetrics::Batch batch = file.poll()) {
            for (uint32_t row = 0; row < batch->row_count; ++row)
                contents.items.push_back(batch->names[row] + std::to_string(batch.bits(0, row)));
            for (uint32_t i = 0; i < batch->event_count; ++i)
                contents.items.push_back(batch.event(i).name + std::to_string(batch.event(i).time_ns));
        }
        contents.is_cut_short = file.info().is_cut_short != 0;
    } catch (const gpumetrics::Error& error) {
        contents.result = error.code();
    }
    return contents;
}

bool starts_with(const std::vector<std::string>& all, const std::vector<std::string>& part) {
    return std::ranges::mismatch(part, all).in1 == part.end();
}

// Written from docs/capture-format.md.
struct Forged {
    template <class T> static std::string raw(T value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
    static std::string number(uint64_t value) {
        return value < 128 ? raw(static_cast<uint8_t>((2 * value) + 1)) : '\0' + raw(value);
    }
    static std::string text(const std::string& value) { return number(value.size()) + value; }
    static std::string section(const std::string& plain) { return number(plain.size()) + text(plain); }

    Forged& chunk(uint16_t type, const std::string& payload, uint32_t size = 0) {
        const std::string header = raw(type) + raw(uint16_t{0}) +
                                   raw(size != 0 ? size : static_cast<uint32_t>(payload.size())) +
                                   raw(static_cast<uint32_t>(XXH3_64bits(payload.data(), payload.size())));
        bytes +=
            header + raw(static_cast<uint32_t>(XXH3_64bits_withSeed(header.data(), header.size(), count++))) + payload;
        return *this;
    }

    explicit Forged(uint32_t version = 1) : bytes("\x89GPUM\r\n\x1A" + raw(version) + raw(~version)) {
        chunk(1, section(""));
        chunk(2, section(number(2) + number(42) + std::string(40, '\0') + text("") + text("")));
        chunk(3, section(number(0) + text("") + number(0) + text("zone")));
    }

    std::string bytes;
    uint64_t count = 0;
};

struct Files {
    std::vector<std::string> warnings;
    gpumetrics::Context context{{.log_callback = keep_warning, .log_user_data = &warnings}};
    Scratch scratch;
    std::string path = scratch.path("a.gpum");
};

} // namespace

TEST_CASE_METHOD(Files,
                 "a capture that is cut at any length, or has any byte changed, gives its intact part or an error") {
    const std::string bytes = make_specimen(GENERATE(as<gpum_codec>{}, GPUM_CODEC_FAST, GPUM_CODEC_DENSE));
    const Contents whole = contents_of(context, bytes);
    REQUIRE(whole.items.size() == 43);
    CHECK(!whole.is_cut_short);
    size_t most_items = 0;
    for (size_t at = 0; at < bytes.size(); at += is_sanitized ? 7 : 1) {
        CAPTURE(at);
        const Contents cut = contents_of(context, bytes.substr(0, at));
        REQUIRE(starts_with(whole.items, cut.items));
        REQUIRE(cut.items.size() >= std::exchange(most_items, cut.items.size()));
        REQUIRE((cut.is_cut_short || (cut.result == GPUM_ERROR_BAD_FILE && at < 400)));

        std::string changed = bytes;
        changed[at] = static_cast<char>(changed[at] ^ (1 << (at % 8)));
        const Contents spoiled = contents_of(context, changed);
        REQUIRE(spoiled.result == GPUM_ERROR_BAD_FILE);
        REQUIRE(spoiled.items == cut.items);
    }
    CHECK(most_items == whole.items.size());
}

TEST_CASE_METHOD(Files, "a file that is written from the format's description reads as it says") {
    const auto n = Forged::number;
    const std::string outline =
        n(3) + n(2) + n(1) + n(0) + n(7) + n(0) + n(42) + n(43) + n(9) + Forged::text("main") + n(2);
    const std::string steps =
        Forged::raw(uint16_t{2 * 100}) + Forged::raw(uint16_t{1}) + Forged::raw(uint16_t{(2 * 50) + 1});
    const Events seen(open_bytes(
        context,
        Forged().chunk(5, Forged::section(outline) + Forged::section("") + Forged::section(steps)).chunk(7, "").bytes));
    REQUIRE(seen.outline() == "+zone -zone");
    CHECK(seen.all[1] ==
          Event{GPUM_EVENT_ZONE_END, "zone", 150, 100, 0, GPUM_NO_VALUE, 0, "", GPUM_NO_CPU, "main", 7, 0, 42, 43, -5});
    CHECK(seen.dropped == 3);
}

TEST_CASE_METHOD(Files, "what is not a capture, or asks for an absurd size, is refused with the cause") {
    const auto read = [&](const std::string& bytes) { return Events(open_bytes(context, bytes)).result; };
    const auto n = Forged::number;
    const std::string no_steps = Forged::section("") + Forged::section("");
    CHECK_FAILS(BAD_FILE, "is empty", read(""));
    CHECK_FAILS(BAD_FILE, "not a gpumetrics capture", read("{}"));
    CHECK_FAILS(UNSUPPORTED, "format version 2", read(Forged(2).bytes));
    CHECK_FAILS(BAD_FILE, "over 64 MiB", read(Forged().chunk(5, "", UINT32_MAX).bytes));
    CHECK_FAILS(BAD_FILE, "unpack to more than", read(Forged().chunk(5, n(1ULL << 40U) + Forged::text("x")).bytes));
    CHECK_FAILS(BAD_FILE, "wrong size", read(Forged().chunk(5, n(1 << 25) + Forged::text("x")).bytes));
    CHECK_FAILS(BAD_FILE, "out of range",
                read(Forged().chunk(5, Forged::section(n(0) + n(1ULL << 31U)) + no_steps).bytes));
    CHECK_FAILS(BAD_FILE, "two files had been joined", read(Forged().chunk(7, "").bytes + Forged().bytes));
    CHECK_FAILS(NOT_FOUND, "a.gpum': No such file", File(context, path.c_str()));
    CHECK_FAILS(INVALID_PARAMETER, "a folder", File(context, scratch.path("").c_str()));
}

TEST_CASE_METHOD(Files, "a killed writer leaves all but its last second", "[one-thread]") {
    const std::chrono::milliseconds life(GENERATE(20, 1300));
    scratch.write("a.gpum", make_specimen());
    std::array<int, 2> ready{};
    REQUIRE(pipe(ready.data()) == 0);
    const pid_t child = fork();
    if (child == 0) {
        const gpumetrics::Context own;
        const gpumetrics::Timeline timeline(own);
        Capture capture(own, path.c_str());
        capture.add(timeline);
        GPUM_VALUE_I64("count", 0);
        capture.flush();
        close(ready[1]);
        for (int64_t count = 1;; ++count) {
            GPUM_VALUE_I64("count", count);
            std::this_thread::sleep_for(1ms);
        }
    }
    close(ready[1]);
    char unused = 0;
    CHECK(read(ready[0], &unused, 1) == 0);
    close(ready[0]);
    std::this_thread::sleep_for(life);
    const int64_t killed_ns = gpum_now_ns();
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);

    const File file(context, path.c_str());
    const Events seen(file);
    CHECK(seen.result == GPUM_END);
    CHECK(file.info().is_cut_short == 1);
    REQUIRE(!seen.all.empty());
    CHECK(seen.all.back().value == seen.all.size() - 1);
    CHECK(seen.all.back().time_ns > killed_ns - 1'000'000'000);
    CHECK(scratch.names() == std::vector<std::string>{"a.gpum"});
}

TEST_CASE_METHOD(Files, "a full disk is reported, and what was written still opens") {
    CHECK_FAILS(FAILED, "'/dev/full': No space left on device", Capture(context, "/dev/full"));
    const gpumetrics::Timeline timeline(context);
    Capture capture(context, path.c_str());
    capture.add(timeline);
    GPUM_MARK("fits");
    capture.flush();

    rlimit before{};
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit small{capture.info().bytes + 20, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    GPUM_MARK("does not");
    // On the capture's own thread, which takes no signal for it.
    while (capture.info().error == GPUM_SUCCESS) std::this_thread::sleep_for(5ms);
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK_FAILS(FAILED, "a.gpum': File too large", capture.flush());
    CHECK_FAILS(FAILED, "The capture has stopped", capture.close());
    CHECK(Events(File(context, path.c_str())).outline() == "!fits");
}

TEST_CASE_METHOD(Files, "an existing capture is replaced only by one that has something in it") {
    Capture(context, path.c_str()).close();
    CHECK(Events(File(context, path.c_str())).result == GPUM_END);
    const std::string old = make_specimen();
    scratch.write("a.gpum", old);
    CHECK_FAILS(INVALID_PARAMETER, "`codec` 2", Capture(context, {.codec = 2, .output = {path.c_str()}}));
    CHECK_FAILS(NOT_FOUND, "No such file", Capture(context, scratch.path("no/a.gpum").c_str()));
    CHECK_FAILS(NO_METRICS, "existing file is kept", Capture(context, path.c_str()).close());
    CHECK_FAILS(NO_METRICS, "existing file is kept", Capture(context, {.keep_ns = 1}).save(path.c_str()));
    CHECK((scratch.read("a.gpum") == old));

    std::filesystem::create_symlink("a.gpum", scratch.path("link"));
    const gpumetrics::Timeline timeline(context);
    Capture capture(context, scratch.path("link").c_str());
    capture.add(timeline);
    GPUM_MARK("new");
    capture.close();
    CHECK(Events(File(context, path.c_str())).outline() == "!new");
    CHECK(scratch.names() == std::vector<std::string>{"a.gpum", "link"});

    Capture first(context, scratch.path("b").c_str());
    Capture second(context, scratch.path("b").c_str());
    second.add(timeline);
    GPUM_MARK("second");
    second.close();
    CHECK_FAILS(FAILED, "was replaced or deleted", first.close());
}

TEST_CASE_METHOD(Files, "when the disk stalls, the capture loses whole zones and counts them", "[unsanitized]") {
    static std::atomic<int> stage;
    static std::string bytes;
    const auto write = [](void* /*user_data*/, const void* more, uint64_t size) {
        for (int armed = 1; stage.compare_exchange_strong(armed, 2) || stage == 2; armed = 1)
            std::this_thread::sleep_for(1ms);
        bytes.append(static_cast<const char*>(more), size);
        return 0;
    };
    gpumetrics::Timeline timeline(context);
    Capture capture(context, {.output = {.write = write}});
    capture.add(timeline);
    stage = 1;
    uint64_t made = 1;
    {
        GPUM_ZONE("outer");
        while (stage != 2) std::this_thread::sleep_for(1ms);
        for (; made < 1'500'000; ++made) {
            GPUM_ZONE("inner");
            if (made % 100'000 == 0) timeline.flush();
        }
    }
    timeline.flush();
    stage = 0;
    capture.flush();
    const uint64_t dropped = capture.info().dropped_events;
    capture.close();

    File file = open_bytes(context, bytes);
    std::array<uint64_t, 3> counts{}; // Begins, ends with a start, and the file's own count of losses.
    while (const gpumetrics::Batch batch = file.poll()) {
        for (const gpum_event& event : std::span(batch->events, batch->event_count))
            ++counts[event.start_ns != GPUM_NO_TIME ? 1 : 0];
        counts[2] = batch->dropped_events;
    }
    CHECK(dropped > 400'000);
    CHECK(counts == std::array{made - dropped, made - dropped, dropped});
    CHECK(timeline.info().dropped_events == 0);
}

TEST_CASE_METHOD(Files, "a flight recorder keeps the last seconds, and can be saved again and again") {
    const gpumetrics::Timeline timeline(context);
    gpumetrics::Sampler sampler(gpumetrics::Source(context, {.name = "simulated"}),
                                {.metrics = "simulated:device.power"});
    Capture recorder(context, {.keep_ns = 1'000'000'000});
    recorder.add(timeline);
    recorder.add(sampler);
    {
        GPUM_MARK("old");
        GPUM_ZONE("hitch");
        sampler.tick();
        recorder.save(path.c_str());
        CHECK(Events(File(context, path.c_str())).outline() == "!old +hitch");
        std::this_thread::sleep_for(1100ms);
        // As a watchdog would.
        recorder.save(path.c_str());
        CHECK(Events(File(context, path.c_str())).outline() == "+hitch");
        sampler.tick();
    }
    recorder.save(path.c_str());
    const File file(context, path.c_str());
    const Events seen(file);
    REQUIRE(seen.outline() == "+hitch -hitch");
    CHECK(seen.all[1].time_ns - seen.all[1].start_ns > 1'000'000'000);
    CHECK(file.info().is_cut_short == 0);
    Rows rows;
    rows.take_from(File(context, path.c_str()));
    CHECK(rows.only("sample").frame == 1);
    CHECK_FAILS(INVALID_OPERATION, "Only a flight recorder",
                Capture(context, scratch.path("b").c_str()).save(path.c_str()));
    CHECK_FAILS(INVALID_PARAMETER, "Set either", Capture(context, gpum_capture_desc{}));
}

TEST_CASE_METHOD(Files, "a flight recorder keeps within its bytes, by forgetting the oldest") {
    constexpr uint64_t bound = 1 << 20;
    const gpumetrics::Timeline timeline(context);
    Capture recorder(context, {.keep_ns = UINT64_MAX, .keep_bytes = bound});
    recorder.add(timeline);
    std::vector<uint64_t> noise(2048);
    for (uint64_t i = 1; i <= 300; ++i) {
        for (size_t k = 0; k < noise.size(); ++k) noise[k] = XXH3_64bits_withSeed(&k, sizeof k, i);
        record("noise", {.kind = GPUM_EVENT_BUFFER, .context_id = i, .data = noise.data(), .size = 16'384});
        if (i % 10 == 0) recorder.flush();
        REQUIRE(recorder.info().bytes <= bound);
    }
    noise.resize(bound / 4);
    record("too large", {.kind = GPUM_EVENT_BUFFER, .data = noise.data(), .size = 2 * bound});
    std::string bytes;
    recorder.save(output_to(bytes));
    const Events seen(open_bytes(context, bytes));
    CHECK(seen.dropped == 1);
    REQUIRE(seen.all.size() > 50);
    CHECK(seen.all.back().context_id == 300);
    CHECK(seen.all.front().context_id == 301 - seen.all.size());
}
