#include "doubles/null_session.hpp"
#include "support/catch.hpp"
#include "support/rows.hpp"

using gpumetrics::Scope;

namespace {

struct Recording : NullSession {
    explicit Recording(const char* metrics = "gpu.duration, pipeline.samples_passed")
        : NullSession(null_driver::session_desc(metrics)) {}

    Rows finish(gpum_recorder recorder) {
        finish_frame(recorder, frame++);
        Rows rows;
        rows.take_from(reader);
        return rows;
    }

    gpum_result try_scope(gpum_recorder recorder, const gpum_scope_desc& desc) {
        const gpum_scope_desc given = gpumetrics::sized(desc);
        gpum_scope scope{};
        const gpum_result result = gpum_scope_begin_with(recorder, &given, &scope);
        CHECK(gpum_scope_end(recorder, scope) == GPUM_SUCCESS);
        return result;
    }

    uint64_t frame = 0;
};

} // namespace

TEST_CASE_METHOD(Recording, "names are copied, told apart at every length, and come out as valid UTF-8") {
    std::vector<std::pair<std::string, std::string>> names{{"", ""},
                                                           {"a,b \"c\"\n=d", "a,b \"c\"\n=d"},
                                                           {"影 \U0001F3AE", "影 \U0001F3AE"},
                                                           {"bad \xF8", "bad \uFFFD"},
                                                           {"cut \xE2\x82", "cut \uFFFD\uFFFD"},
                                                           {"\xC0\xAF\xED\xA0\x80", "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFD"},
                                                           {std::string(4096, 'x'), std::string(4096, 'x')}};
    for (size_t length = 1; length <= 48; ++length) {
        for (size_t differing = 0; differing < length; ++differing) {
            std::string name(length, 'a');
            name[differing] = 'b';
            names.emplace_back(name, name);
        }
    }
    for (int round = 0; round < 2; ++round) {
        const gpum_recorder recorder = begin();
        std::string buffer(5000, ' ');
        for (const auto& [given, expected] : names) {
            buffer.assign(given + (round == 0 ? "" : "beyond"));
            const Scope scope = round == 0 ? Scope(recorder, buffer.c_str())
                                           : Scope(recorder, std::string_view(buffer).substr(0, given.size()));
            buffer.assign("overwritten");
        }
        const Rows rows = finish(recorder);
        REQUIRE(rows.all.size() == names.size() + 1);
        for (size_t i = 0; i < names.size(); ++i) {
            REQUIRE(rows.all[i].name == names[i].second);
            REQUIRE(rows.all[i].path_id == i + 1);
        }
    }
}

TEST_CASE_METHOD(Recording, "a sized name is cut at a NUL, and may be null when it is empty") {
    const gpum_recorder recorder = begin();
    for (const std::string_view name : {std::string_view("a\0b", 3), std::string_view("a"), std::string_view()})
        const Scope scope(recorder, name);
    const Rows rows = finish(recorder);
    REQUIRE(rows.all.size() == 4);
    CHECK(rows.all[0].name == "a");
    CHECK(rows.all[0].path_id == rows.all[1].path_id);
    CHECK(rows.all[2].name.empty());
}

TEST_CASE_METHOD(Recording, "an interned name is the same name, in its own context only") {
    const gpum_recorder recorder = begin();
    CHECK(try_scope(recorder, {.interned_name = context.intern("same")}) == GPUM_SUCCESS);
    CHECK(try_scope(recorder, {.name = "same"}) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_PARAMETER, "on this context",
                try_scope(recorder, {.interned_name = gpumetrics::Context().intern("same")}));
    const std::vector<Row> rows = finish(recorder).named("same");
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].path_id == rows[1].path_id);
}

TEST_CASE_METHOD(Recording, "a failed begin is safe to end, takes its children with it, and is counted") {
    const gpum_recorder recorder = begin();
    {
        const Scope outer(recorder, "outer");
        const gpum_scope failed = gpum_scope_begin(recorder, std::string(4097, 'x').c_str());
        check_failure("a long name", gpum_last_error(), GPUM_ERROR_INVALID_PARAMETER, "longer than 4096 bytes");
        {
            const Scope orphan(recorder, "orphan");
        }
        CHECK(gpum_scope_end(recorder, failed) == GPUM_SUCCESS);
        const Scope sibling(recorder, "sibling");
    }
    const Rows rows = finish(recorder);
    CHECK(rows.only("sibling").path == "frame/outer/sibling");
    CHECK(rows.named("orphan").empty());
    CHECK(rows.frames.at(0).dropped_scopes == 2);
    CHECK(rows.frames.at(0).time_status == GPUM_STATUS_PARTIAL);
}

TEST_CASE_METHOD(Recording, "a scope's description is checked") {
    const gpum_recorder recorder = begin();
    const gpum_recorder other = begin(1);
    const gpum_scope reserved = session.reserve("reserved");
    const Scope foreign(other, "foreign");
    CHECK_FAILS(INVALID_PARAMETER, "exactly one of", try_scope(recorder, {}));
    CHECK_FAILS(INVALID_PARAMETER, "exactly one of", try_scope(recorder, {.name = "a", .reserved_scope = reserved}));
    CHECK_FAILS(INVALID_PARAMETER, "region, draw or call",
                try_scope(recorder, {.boundary = GPUM_BOUNDARY_FRAME, .name = "a"}));
    CHECK_FAILS(INVALID_PARAMETER, "gpum_scope_reserve", try_scope(recorder, {.name = "a", .parent = foreign}));
    CHECK_FAILS(INVALID_PARAMETER, "gpum_scope_reserve", try_scope(recorder, {.reserved_scope = foreign}));
    CHECK_FAILS(INVALID_PARAMETER, "on this session",
                try_scope(recorder, {.name = "a", .parent = NullSession().session.reserve("reserved")}));
    CHECK_FAILS(INVALID_PARAMETER, "was reserved with",
                try_scope(recorder, {.reserved_scope = reserved, .parent = reserved}));
    CHECK_FAILS(INVALID_PARAMETER, "gpum_scope_reserve", session.reserve("child", foreign));
    CHECK(finish(recorder).frames.at(0).dropped_scopes == 7);
}

TEST_CASE_METHOD(Recording, "scopes end innermost first, once, on their own recorder") {
    const gpum_recorder recorder = begin();
    const gpum_scope outer = gpum_scope_begin(recorder, "outer");
    const gpum_scope inner = gpum_scope_begin(recorder, "inner");
    CHECK_FAILS(INVALID_OPERATION, "'inner' is still open", gpum_scope_end(recorder, outer));
    CHECK_FAILS(INVALID_PARAMETER, "not begun on this recorder", gpum_scope_end(begin(1), inner));
    CHECK_FAILS(INVALID_PARAMETER, "null", gpum_scope_end(recorder, {}));
    CHECK(gpum_scope_end(recorder, inner) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_OPERATION, "already ended", gpum_scope_end(recorder, inner));
    CHECK(try_scope(recorder, {.name = "afterwards", .parent = inner}) == GPUM_SUCCESS);

    CHECK_FAILS(INVALID_OPERATION, "'outer' was open", gpum_recorder_end(recorder));
    CHECK_FAILS(INVALID_OPERATION, "has ended", gpum_scope_end(recorder, outer));
    CHECK(gpum_scope_begin(recorder, "late").id == 0);
    REQUIRE(submit({&recorder, 1}) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_PARAMETER, "used up by a submit", submit({&recorder, 1}));
    Rows rows;
    rows.take_from(reader);
    CHECK(rows.only("outer").status("gpu.duration") == "partial");
    CHECK(rows.only("inner").status("gpu.duration") == "valid");
    CHECK(rows.only("afterwards").path == "frame/outer/inner/afterwards");
}

TEST_CASE_METHOD(Recording, "scopes nest 128 deep, and deeper ones are refused") {
    const gpum_recorder recorder = begin();
    std::vector<gpum_scope> scopes;
    for (int depth = 0; depth < 129; ++depth) scopes.push_back(gpum_scope_begin(recorder, "deep"));
    check_failure("the deepest begin", gpum_last_error(), GPUM_ERROR_INVALID_OPERATION, "at most 128 deep");
    for (; !scopes.empty(); scopes.pop_back()) REQUIRE(gpum_scope_end(recorder, scopes.back()) == GPUM_SUCCESS);
    CHECK(finish(recorder).named("deep").size() == 128);
}

TEST_CASE_METHOD(Recording, "a paused session or recorder skips scopes, and the frame says so") {
    session.pause();
    const gpum_recorder recorder = begin(0, GPUM_VK_RECORDER_COUNT);
    session.resume();
    {
        const Scope skipped(recorder, "skipped");
        gpum_recorder_resume(recorder);
        const Scope child(recorder, "child of skipped");
    }
    {
        const Scope kept(recorder, "kept");
    }
    const Rows rows = finish(recorder);
    CHECK(rows.all.size() == 2);
    CHECK(rows.only("kept").status("pipeline.samples_passed") == "valid");
    CHECK(rows.only("frame").status("pipeline.samples_passed") == "partial");
    CHECK(rows.frames.at(0).skipped_scopes == 2);
    CHECK(rows.frames.at(0).dropped_scopes == 0);
}

TEST_CASE("a missing cut is an error under any selection") {
    Recording fixture(GENERATE("gpu.duration", "pipeline.*"));
    const auto with_open_scope = [&] {
        const gpum_recorder recorder = fixture.begin(0, GPUM_VK_RECORDER_COUNT);
        gpum_scope_begin(recorder, "open");
        return recorder;
    };
    CHECK_FAILS(INVALID_OPERATION, "before it executes secondaries",
                gpum_vk_recorder_executed(with_open_scope(), nullptr, 0));
    CHECK_FAILS(INVALID_OPERATION, "holds secondaries",
                gpum_vk_recorder_enter_pass(with_open_scope(), 0, GPUM_VK_PASS_SECONDARIES));
    CHECK_FAILS(INVALID_OPERATION, "suspends",
                gpum_vk_recorder_enter_pass(with_open_scope(), 0, GPUM_VK_PASS_SUSPENDING));
    CHECK_FAILS(INVALID_OPERATION, "entered no pass", gpum_vk_recorder_leave_pass(with_open_scope()));

    const gpum_recorder recorder = with_open_scope();
    CHECK(gpum_vk_recorder_cut(recorder) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_OPERATION, "was cut", fixture.try_scope(recorder, {.name = "too early"}));
    CHECK(gpum_vk_recorder_enter_pass(recorder, 0, 0) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_OPERATION, "before its pass ends", gpum_vk_recorder_leave_pass(recorder));
}

TEST_CASE_METHOD(Recording, "a pass that is never left makes the recorder unreadable, not a wait for unwritten slots") {
    const gpum_recorder recorder = begin();
    CHECK(gpum_vk_recorder_enter_pass(recorder, 0b111, 0) == GPUM_SUCCESS);
    {
        const Scope scope(recorder, "scope");
    }
    CHECK_FAILS(INVALID_OPERATION, "entered and not left", gpum_recorder_end(recorder));
    REQUIRE(submit({&recorder, 1}) == GPUM_SUCCESS);
    CHECK(reader.poll().status(0, 0) == GPUM_STATUS_DROPPED);
}

TEST_CASE("a secondary that runs twice is reported, never merged") {
    std::vector<std::string> log;
    NullSession fixture(null_driver::session_desc("pipeline.samples_passed"),
                        {.log_callback =
                             [](void* kept, gpum_log_level, const char* message) {
                                 static_cast<std::vector<std::string>*>(kept)->emplace_back(message);
                             },
                         .log_user_data = &log});
    const gpum_recorder secondary = fixture.begin(1, GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_SECONDARY);
    {
        const Scope scope(secondary, "twice");
    }
    gpum_recorder_end(secondary);
    const gpum_recorder primary = fixture.begin(0, GPUM_VK_RECORDER_COUNT);
    {
        const Scope scope(primary, "parent");
        gpumetrics::vulkan::execute(primary, {secondary, secondary}, [] {});
    }
    fixture.finish_frame(primary, 0);
    Rows rows;
    rows.take_from(fixture.reader);
    REQUIRE(rows.named("twice").size() == 2);
    for (const Row& row : rows.named("twice")) CHECK(row.status("pipeline.samples_passed") == "dropped");
    CHECK(rows.only("parent").status("pipeline.samples_passed") == "partial");
    REQUIRE(log.size() == 1);
    CHECK(contains(log[0], "more than once"));
}

TEST_CASE_METHOD(Recording, "secondaries are checked") {
    const gpum_recorder primary = begin(0, GPUM_VK_RECORDER_REUSABLE);
    const gpum_recorder secondary = begin(1, GPUM_VK_RECORDER_SECONDARY);
    CHECK_FAILS(INVALID_PARAMETER, "not begun as a secondary", gpum_vk_recorder_executed(primary, &primary, 1));
    CHECK_FAILS(INVALID_OPERATION, "has not ended", gpum_vk_recorder_executed(primary, &secondary, 1));
    gpum_recorder_end(secondary);
    CHECK_FAILS(INVALID_PARAMETER, "needs reusable secondaries", gpum_vk_recorder_executed(primary, &secondary, 1));
    CHECK_FAILS(INVALID_PARAMETER, "primaries only", submit({&secondary, 1}));
    NullSession other;
    CHECK_FAILS(INVALID_PARAMETER, "another session", gpum_vk_recorder_executed(other.begin(), &secondary, 1));
    gpum_recorder_end(primary);
    CHECK_FAILS(INVALID_PARAMETER, "another session", other.submit({&primary, 1}));
}

TEST_CASE_METHOD(Recording, "a new selection starts with the next frame") {
    const gpum_recorder early = begin(0, GPUM_VK_RECORDER_COUNT);
    {
        const Scope scope(early, "recorded before");
    }
    CHECK_FAILS(NOT_FOUND, "'nonsense'", session.select("nonsense"));
    session.select("pipeline.input_vertices, pipeline.samples_passed");
    const Row row = finish(early).only("recorded before");
    CHECK(row.cells.size() == 2);
    CHECK(row.status("pipeline.input_vertices") == "not_collected");
    CHECK(row.status("pipeline.samples_passed") == "valid");
}

TEST_CASE_METHOD(Recording, "frames are numbered by the application, and end once") {
    session.end_frame(100);
    CHECK_FAILS(INVALID_OPERATION, "next frame is 101", session.end_frame(100));
    const gpum_recorder recorder = begin();
    {
        const Scope scope(recorder, "scope");
    }
    gpum_recorder_end(recorder);
    CHECK_FAILS(INVALID_PARAMETER, "Frame 7 has already ended", submit({&recorder, 1}, 7));
    REQUIRE(submit({&recorder, 1}) == GPUM_SUCCESS);
    session.end_frame(102);
    Rows rows;
    rows.take_from(reader);
    CHECK(rows.only("scope").frame == 101);
    REQUIRE(rows.frames.size() == 3);
    CHECK(rows.frames[0].time_status == GPUM_STATUS_NOT_COLLECTED);
    CHECK(rows.frames[1].time_status == GPUM_STATUS_VALID);
}

TEST_CASE("a scope that lost a child has no exclusive value") {
    Recording fixture(
        "gpu.duration, gpu.duration@exclusive, pipeline.samples_passed, pipeline.samples_passed@exclusive");
    const std::string loss = GENERATE("dropped", "skipped", "dropped in a secondary");
    const gpum_recorder secondary = fixture.begin(1, GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_SECONDARY);
    if (loss == "dropped in a secondary") const Scope child(secondary, nullptr);
    gpum_recorder_end(secondary);
    const gpum_recorder recorder = fixture.begin(0, GPUM_VK_RECORDER_COUNT);
    {
        const Scope grandparent(recorder, "grandparent");
        const Scope parent(recorder, "parent");
        gpumetrics::vulkan::execute(recorder, {secondary}, [] {});
        if (loss == "dropped") const Scope child(recorder, nullptr);
        if (loss == "skipped") {
            gpum_recorder_pause(recorder);
            {
                const Scope child(recorder, "child");
            }
            gpum_recorder_resume(recorder);
        }
    }
    const Rows rows = fixture.finish(recorder);
    const Row parent = rows.only("parent");
    CHECK(parent.status("gpu.duration") == "valid");
    CHECK(parent.bits("gpu.duration@exclusive") == GPUM_NO_VALUE);
    CHECK(parent.bits("pipeline.samples_passed@exclusive") == GPUM_NO_VALUE);
    CHECK(rows.only("grandparent").value("gpu.duration@exclusive") == 2);
}

TEST_CASE_METHOD(Recording, "a parent that does not enclose the child that it lost is partial") {
    const gpum_recorder recorder = begin(0, GPUM_VK_RECORDER_COUNT);
    const gpum_scope earlier = gpum_scope_begin(recorder, "earlier");
    gpum_scope_end(recorder, earlier);
    if (GENERATE(true, false)) {
        CHECK_FAILS(INVALID_PARAMETER, "longer than",
                    try_scope(recorder, {.name = std::string(5000, 'x').c_str(), .parent = earlier}));
    } else {
        const Scope child(recorder, {.name = "child", .parent = earlier});
        CHECK(gpum_vk_recorder_enter_pass(recorder, 0, 0) == GPUM_SUCCESS);
    }
    gpum_vk_recorder_leave_pass(recorder);
    const Rows rows = finish(recorder);
    CHECK(rows.only("earlier").status("pipeline.samples_passed") == "partial");
    CHECK(rows.only("frame").status("pipeline.samples_passed") == "partial");
}

TEST_CASE("naming the enclosing reserved scope as parent is the same as not naming it") {
    Recording fixture("gpu.duration@exclusive");
    const gpum_scope reserved = fixture.session.reserve("reserved");
    const gpum_recorder recorder = fixture.begin();
    {
        const Scope part(recorder, {.reserved_scope = reserved});
        const Scope child(recorder, {.name = "child", .parent = GENERATE(true, false) ? reserved : gpum_scope{}});
    }
    CHECK(fixture.finish(recorder).only("reserved").value("gpu.duration@exclusive") == 2);
}

TEST_CASE_METHOD(Recording, "a scope around a resume that was not declared has no valid count") {
    const gpum_recorder recorder = begin(0, GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_RESUMES_PASS);
    {
        const Scope scope(recorder, "unseen");
    }
    for (const Row& row : finish(recorder).all) CHECK(row.bits("pipeline.samples_passed") == GPUM_NO_VALUE);
}

TEST_CASE_METHOD(Recording, "a recorder is in one prepared submit at a time, and a loss is heard from any commit") {
    const std::array recorders{begin(0, GPUM_VK_RECORDER_REUSABLE)};
    gpum_recorder_end(recorders[0]);
    VkQueue queue = null_driver::handle<VkQueue>();
    const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders);
    gpum_vk_submit first{};
    gpum_vk_submit second{};
    REQUIRE(gpum_vk_submit_prepare(session, queue, &desc, &first) == GPUM_SUCCESS);
    CHECK_FAILS(INVALID_OPERATION, "Commit that first", gpum_vk_submit_prepare(session, queue, &desc, &second));

    const auto no_recorders = gpumetrics::sized<gpum_vk_submit_desc>();
    REQUIRE(gpum_vk_submit_prepare(session, queue, &no_recorders, &second) == GPUM_SUCCESS);
    CHECK_FAILS(DEVICE_LOST, "lost", gpum_vk_submit_commit(second, VK_ERROR_DEVICE_LOST));
    CHECK_FAILS(DEVICE_LOST, "lost", gpum_session_wait(session, GPUM_WAIT_FOREVER));
    CHECK_FAILS(DEVICE_LOST, "lost", gpum_vk_submit_commit(first, VK_ERROR_DEVICE_LOST));
}
