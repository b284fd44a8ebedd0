// The GL preload library, on a scripted program with a pbuffer.
#include "run/measured.hpp"

TEST_CASE("Debug groups nest with inclusive counts, and the frame has work outside them") {
    const Undisturbed run(counting, gl_subject(repeated("d1 +scene +shadows d2 - d3 - swap", 3)));
    REQUIRE(run.rows.frames.size() == 3);
    CHECK(run.values(2) == Values{"frame=18", "frame/scene=15", "frame/scene/shadows=6"});
    CHECK(run.rows.named("shadows").back().value(duration) < run.rows.named("scene").back().value(duration));
}

TEST_CASE("--per chooses the finest GL scopes, and framebuffers stand in for passes") {
    const std::string program = gl_subject("fbo d1 d2 screen d3 +a d4 - swap");
    CHECK(Undisturbed(counting + "--per frame", program).values(0) == Values{"frame=30"});
    CHECK(Undisturbed(counting + "--per draw", program).values(0) ==
          Values{"frame=30", "frame/a=12", "frame/a/glDrawArrays=12", "frame/default framebuffer=9",
                 "frame/default framebuffer/glDrawArrays=9", "frame/framebuffer 1=9",
                 "frame/framebuffer 1/glDrawArrays=3", "frame/framebuffer 1/glDrawArrays=6"});
}

TEST_CASE("Groups that span swaps or are unbalanced give the program its own errors and no other") {
    // Mesa leaks the names of groups that are left open.
    const Undisturbed run(counting,
                          "env LSAN_OPTIONS=detect_leaks=0 " +
                              gl_subject("- +long d1 swap d2 swap - d3 swap" + repeated("+leak d1 swap", 70)));
    CHECK(contains(run.outcome.out, "error 0x504"));
    CHECK(run.values(1) == Values{"frame=6", "frame/long=6"});
    CHECK(run.values(2) == Values{"frame=9"});
    CHECK(run.values(40) == Values{"frame=3", "frame/leak=3"});
    CHECK(run.values(72) == Values{"frame=3", "frame/leak=3"});
}

TEST_CASE("A GL program's own queries give its own results, and cost only the counts of that kind around them") {
    const Undisturbed run(
        counting,
        gl_subject("active +a samples d2 /samples - +b stats d1 swap d1 /stats - +c d4 - swap /samples d1 swap"));
    CHECK(contains(run.outcome.out, "active 0\nquery 2\nquery 6\n"));
    CHECK(contains(run.outcome.out, "error 0x502 after /samples"));
    CHECK(run.values(0) == Values{"frame=partial", "frame/a=6", "frame/b=partial"});
    CHECK(run.values(0, samples) == Values{"frame=partial", "frame/a=partial", "frame/b=1"});
    CHECK(run.values(1) == Values{"frame=partial", "frame/b=partial", "frame/c=12"});
    CHECK(run.values(2) == Values{"frame=3"});
    for (const Row& row : run.rows.all) CHECK(row.status(duration) == "valid");
}

TEST_CASE("Old GL works: glBegin, display lists, and query names that were never generated") {
    const Undisturbed run(counting + "--per draw", gl_subject("compat raw begin1 /samples swap begin2 list swap"));
    CHECK(!contains(run.outcome.out, "error"));
    CHECK(run.values(1) == Values{"frame=9", "frame/glBegin=6", "frame/glCallList=3"});
}

TEST_CASE("Each context is a session, wherever it is current") {
    const Undisturbed run(
        counting, gl_subject("d1 swap +a d1 context +b d2 - swap context release d3 - swap thread +c d4 - swap"));
    CHECK(run.rows.named("a").size() == 2);
    CHECK(run.rows.only("b").value(vertices) == 6);
    CHECK(run.values(1) == Values{"frame=12", "frame/a=3", "frame/a=9"});
    CHECK(run.values(2) == Values{"frame=12", "frame/c=12"});
}

TEST_CASE("Frames end at flushes and waits until the program swaps, or as it is told") {
    const std::string program = gl_subject("d1 flush flush d2 finish swap d3 flush d4 swap");
    const auto totals = [&](const std::string& options) {
        std::vector<uint64_t> found;
        for (const Row& row : Undisturbed(counting + options, program).rows.named("frame"))
            found.push_back(row.value(vertices) / 3);
        return found;
    };
    CHECK(totals("") == std::vector<uint64_t>{1, 2, 7});
    CHECK(totals("--frame-end present") == std::vector<uint64_t>{3, 7});
    CHECK(totals("--frame-end Submit") == std::vector<uint64_t>{1, 2, 3, 4});
}

TEST_CASE("A frame's time starts with its work, and a framebuffer's number with its first use") {
    const Undisturbed run("", gl_subject("d1 swap fbo fbo sleep300 d1 screen swap"));
    CHECK(run.rows.only("framebuffer 1").start_ns == run.rows.named("frame").at(1).start_ns);
}

TEST_CASE(
    "No frame is lost when a context is released in each, or destroyed while current, or descriptors are closed") {
    const std::string script =
        GENERATE(repeated("x200 swap release", 10), "x200 swap retire" + repeated("x200 swap", 9),
                 "x200 swap sleep300 closefds" + repeated("x200 swap", 9));
    const Undisturbed run(counting, gl_subject(script));
    CHECK(std::ranges::count_if(run.rows.all, [](const Row& row) { return row.value(vertices) == 600; }) == 10);
}

TEST_CASE("A GLES context is timed, and says that it has no counts", "[es]") {
    const Undisturbed run(counting, gl_subject("es +a d1 - swap"));
    CHECK(run.values(0, duration) == Values{"frame=valid", "frame/a=valid"});
    CHECK(run.values(0) == Values{"frame=unsupported", "frame/a=unsupported"});
    CHECK(contains(run.outcome.err, "OpenGL ES has no such count"));
}

TEST_CASE("dlsym and fork work as they do without the library", "[unsanitized]") {
    const Undisturbed run("", gl_subject("next d1 swap fork d1 swap"));
    CHECK(contains(run.outcome.out, "next 1 0"));
    CHECK(run.rows.frames.size() == 2);
}

TEST_CASE("Each of 20,000 GL draws in a frame has its row", "[unsanitized]") {
    const Undisturbed run("-m pipeline.input_vertices --per draw", gl_subject("x20000 swap"));
    CHECK(std::ranges::count_if(run.rows.named("glDrawArrays"),
                                [](const Row& row) { return row.value(vertices) == 3; }) == 20'000);
}
