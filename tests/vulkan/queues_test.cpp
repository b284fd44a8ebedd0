#include "vulkan/gpu.hpp"

#include <thread>

namespace {

std::string unsupported_reason(const Gpu& gpu, Family family, const char* metric) {
    gpum_source handle{};
    gpumetrics::check(gpum_vk_session_create_source(gpu.session, family, &handle));
    const gpumetrics::Source source(handle);
    return source.metric(source.find_metric(metric)).unsupported_reason;
}

} // namespace

TEST_CASE("a compute family counts only compute, and holds no other queue back") {
    const gpum_vk_features withheld = GENERATE(0U, uint32_t{GPUM_VK_FEATURE_HOST_QUERY_RESET});
    Gpu gpu({.withheld = withheld, .fake = FakeHardware{}});
    VkQueue async = gpu.wrapper.queue(compute_family);
    gpumetrics::check(gpum_vk_queue_set_name(gpu.session, async, compute_family, "async compute"));
    gpu.wrapper.stalled_queues = {async};

    Commands compute = gpu.record(GPUM_VK_RECORDER_COUNT, compute_family);
    {
        const Scope scope(compute, "particles");
        compute.dispatch(4);
    }
    gpu.submit({&compute.end()}, {.queue = async});
    for (const uint32_t index : {0, 1}) {
        Commands graphics = gpu.record();
        {
            const Scope scope(graphics, "draws");
            graphics.pass(2);
        }
        gpu.submit({&graphics.end()}, {.queue = gpu.wrapper.queue(graphics_family, index)});
    }
    gpu.wait_idle();
    gpu.session.end_frame(0);
    Rows rows;
    rows.take_from(gpu.reader);
    REQUIRE(rows.all.size() == 2);
    CHECK(rows.all[0].queue != rows.all[1].queue);
    CHECK(rows.frames.empty());

    gpu.wrapper.stalled_queues.clear();
    rows.take_from(gpu.reader);
    const Row particles = rows.only("particles");
    CHECK(particles.queue == "async compute");
    CHECK(particles.index == 0);
    CHECK(particles.status(duration) == "valid");
    gpu.check_statistic(particles, invocations, 1024);
    CHECK(particles.status(vertices) == "unsupported");
    CHECK(particles.status(samples) == "unsupported");
    // A compute queue draws nothing, so the frame's total is whole.
    gpu.check_triangles(rows.only("frame"), 4);
    gpu.check_statistic(rows.only("frame"), invocations, 1024);
    CHECK(rows.only("frame").queue.empty());

    CHECK(contains(unsupported_reason(gpu, compute_family, samples), "runs no graphics work"));
    CHECK(unsupported_reason(gpu, graphics_family, samples).empty());
}

TEST_CASE("a transfer family is timed through host reset, and otherwise says that it cannot be") {
    struct Case {
        Family family;
        gpum_vk_features withheld;
        uint32_t flags;
        bool is_timed;
    };
    const Case given =
        GENERATE(Case{transfer_family, 0, 0, true}, Case{transfer_family, GPUM_VK_FEATURE_HOST_QUERY_RESET, 0, false},
                 Case{transfer_family, 0, GPUM_VK_RECORDER_REUSABLE, false}, Case{untimed_family, 0, 0, false});
    Gpu gpu({.withheld = given.withheld, .fake = FakeHardware{}});
    for (int round = 0; round < 3; ++round) {
        Commands commands = gpu.record(GPUM_VK_RECORDER_COUNT | given.flags, given.family);
        {
            const Scope scope(commands, "upload");
        }
        CHECK(gpu.wrapper.with_checker([&](QueryChecker& checker) {
            return checker.query_commands(commands.handle);
        }) == (given.is_timed ? 2 : 0));
        gpu.submit({&commands.end()}, {.queue = gpu.wrapper.queue(given.family)});
        const Row row = gpu.drain().only("upload");
        CHECK(row.status(duration) == (given.is_timed ? "valid" : "unsupported"));
        CHECK(row.status(invocations) == "unsupported");
    }
    CHECK(unsupported_reason(gpu, given.family, duration).empty() == (given.is_timed || given.flags != 0));
}

TEST_CASE("a submit that would be invalid is refused before anything is submitted") {
    Gpu gpu({.fake = FakeHardware{}});
    gpumetrics::check(gpum_vk_queue_set_name(gpu.session, gpu.wrapper.queue(compute_family), compute_family, "async"));
    Commands commands = gpu.record(GPUM_VK_RECORDER_REUSABLE);
    {
        const Scope scope(commands, "scope");
    }
    CHECK_FAILS(INVALID_OPERATION, "has not ended", gpu.try_submit({&commands}));
    commands.end();
    CHECK_FAILS(INVALID_PARAMETER, "'async' is of family 1",
                gpu.try_submit({&commands}, {.queue = gpu.wrapper.queue(compute_family)}));
    CHECK_FAILS(INVALID_PARAMETER, "more than once", gpu.try_submit({&commands, &commands}));
    const std::array recorders{static_cast<gpum_recorder>(commands)};
    const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders);
    CHECK_FAILS(INVALID_PARAMETER, "is not in the submit",
                gpum_vk_queue_submit(gpu.session, gpu.wrapper.queue(), 0, nullptr, VK_NULL_HANDLE, &desc));
    CHECK(gpu.wrapper.calls["vkQueueSubmit"] == 0);

    gpu.submit({&commands});
    const SubmitOptions elsewhere{.queue = gpu.wrapper.queue(graphics_family, 1)};
    CHECK_FAILS(BUSY, "before it moves to another queue", gpu.try_submit({&commands}, elsewhere));
    CHECK(gpu.drain().all.size() == 1);
    gpu.submit({&commands}, elsewhere);
    CHECK(gpu.drain().all.size() == 1);
}

TEST_CASE("Submit, Submit2 and an engine's own submit agree, and signal the application's fence") {
    const std::string way = GENERATE("Submit", "Submit2", "own");
    const bool brings_fence = GENERATE(false, true);
    const gpum_vk_features withheld = GENERATE(0U, uint32_t{GPUM_VK_FEATURE_HOST_QUERY_RESET});
    Gpu gpu({.withheld = withheld});
    Commands commands = gpu.record();
    {
        const Scope scope(commands, "work");
        commands.pass(3);
    }
    const std::array recorders{static_cast<gpum_recorder>(commands.end())};
    const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders, 9);
    VkFence fence = brings_fence ? make_fence(gpu.owner, 0) : VK_NULL_HANDLE;
    const VkSubmitInfo batch{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands.handle};
    const VkCommandBufferSubmitInfo buffer{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, commands.handle};
    const VkSubmitInfo2 batch2{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1, .pCommandBufferInfos = &buffer};

    if (way == "Submit") CHECK(gpum_vk_queue_submit(gpu.session, gpu.queue, 1, &batch, fence, &desc) == GPUM_SUCCESS);
    if (way == "Submit2")
        CHECK(gpum_vk_queue_submit2(gpu.session, gpu.queue, 1, &batch2, fence, &desc) == GPUM_SUCCESS);
    if (way == "own") {
        gpum_vk_submit submit{};
        // The engine's first try fails, which uses nothing up.
        REQUIRE(gpum_vk_submit_prepare(gpu.session, gpu.queue, &desc, &submit) == GPUM_SUCCESS);
        CHECK_FAILS(BUSY, "Commit every submit", gpum_session_destroy(gpu.session, 0));
        REQUIRE(gpum_vk_submit_commit(submit, VK_ERROR_OUT_OF_HOST_MEMORY) == GPUM_SUCCESS);
        REQUIRE(gpum_vk_submit_prepare(gpu.session, gpu.queue, &desc, &submit) == GPUM_SUCCESS);
        CHECK(gpum_vk_submit_commit(submit, DriverWrapper::queue_submit(gpu.queue, 1, &batch, fence)) == GPUM_SUCCESS);
    }
    CHECK(!commands.recorder);
    if (brings_fence) CHECK(vkWaitForFences(gpu.device, 1, &fence, VK_TRUE, 60'000'000'000) == VK_SUCCESS);
    const Row row = gpu.drain().only("work");
    gpu.check_triangles(row, 3);
    CHECK(row.frame == 9);
    CHECK(row.submit == 0);
}

TEST_CASE("16 threads record interleaved scopes, and the tree is exact") {
    constexpr uint64_t threads = 16;
    constexpr uint64_t pairs_per_buffer = 250;
    Gpu gpu({.metrics = "gpu.duration, pipeline.samples_passed", .size = 4});
    const gpum_scope root = gpu.session.reserve("root");
    std::vector<Commands> buffers;
    for (uint64_t i = 0; i < 2 * threads; ++i) buffers.emplace_back(gpu.record()).begin_rendering();

    // In the second half each pair of buffers is on another thread.
    for (const uint64_t half : {0, 1}) {
        std::vector<std::jthread> workers;
        for (uint64_t thread = 0; thread < threads; ++thread) {
            workers.emplace_back([&, first = 2 * ((thread + half) % threads)] {
                for (uint64_t i = 0; i < pairs_per_buffer / 2; ++i) {
                    const Scope a(buffers[first],
                                  {.name = ("buffer " + std::to_string(first)).c_str(), .parent = root, .tag = first});
                    const Scope b(
                        buffers[first + 1],
                        {.name = ("buffer " + std::to_string(first + 1)).c_str(), .parent = root, .tag = first + 1});
                    for (const uint64_t buffer : {first, first + 1}) {
                        const Scope child(buffers[buffer], {.name = "child", .tag = buffer});
                        buffers[buffer].draw(static_cast<uint32_t>(1 + (buffer % 3)));
                    }
                }
            });
        }
    }
    std::vector<Commands*> all;
    for (Commands& commands : buffers) {
        commands.end_rendering();
        all.push_back(&commands.end());
    }
    gpu.submit(all);
    gpu.session.end_frame(0);
    const Rows rows = gpu.drain();

    REQUIRE(rows.all.size() == (threads * 1000) + 2);
    const uint64_t root_id = rows.only("root").id;
    for (size_t i = 0; i < threads * 1000; i += 2) {
        const Row& parent = rows.all[i];
        const Row& child = rows.all[i + 1];
        const uint64_t buffer = i / (2 * pairs_per_buffer);
        const bool is_right = parent.parent == root_id && parent.tag == buffer && child.parent == parent.id &&
                              child.tag == buffer &&
                              child.path == "frame/root/buffer " + std::to_string(buffer) + "/child" &&
                              parent.value(samples) == 16 * (1 + (buffer % 3)) && child.status(duration) == "valid";
        if (!is_right) FAIL("Row " << i << " is wrong: " << child.path);
    }
}

TEST_CASE("a failed submit may be tried on another queue, and one that got no fence ends with the next") {
    Gpu gpu({.fake = FakeHardware{}});
    Commands first = gpu.record();
    {
        const Scope scope(first, "unfenced");
    }
    first.end();
    gpu.wrapper.should_fail = [](const std::string& call) { return call == "vkQueueSubmit"; };
    CHECK_FAILS(OUT_OF_MEMORY, "host memory",
                gpu.try_submit({&first}, {.queue = gpu.wrapper.queue(graphics_family, 1)}));

    int submits = 0;
    gpu.wrapper.should_fail = [&](const std::string& call) { return call == "vkQueueSubmit" && submits++ > 0; };
    gpu.submit({&first}, {.fence = make_fence(gpu.owner, 0)});
    gpu.wrapper.should_fail = nullptr;
    CHECK_FAILS(BUSY, "submit any recorder", gpum_session_destroy(gpu.session, 0));
    Commands second = gpu.record();
    CHECK(gpu.run(second).only("unfenced").status(duration) == "dropped");
}
