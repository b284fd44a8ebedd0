#include "vulkan/gpu.hpp"

#include <algorithm>
#include <atomic>

namespace {

Commands& draw_in_scope(Commands& commands, const char* name, uint32_t triangles) {
    {
        const Scope scope(commands, name);
        commands.pass(triangles);
    }
    return commands.end();
}

} // namespace

TEST_CASE("slots are reused for 10,000 frames without a stale value") {
    const gpum_vk_features withheld = GENERATE(0U, uint32_t{GPUM_VK_FEATURE_HOST_QUERY_RESET});
    constexpr uint64_t in_flight = 3;
    constexpr uint64_t frames = 10'000;
    Gpu gpu({.metrics = "pipeline.samples_passed", .withheld = withheld, .max_scopes = 64 * in_flight, .size = 4});
    std::array<VkCommandBuffer, in_flight> buffers{};
    for (VkCommandBuffer& buffer : buffers) buffer = gpu.new_command_buffer();

    uint64_t seen = 0;
    uint64_t wrong = 0;
    const auto take_until = [&](uint64_t count) {
        while (seen < count) {
            const gpumetrics::Batch batch = gpu.reader.wait(1min);
            if (!batch) FAIL("No batch came");
            for (uint32_t row = 0; row < batch->row_count; ++row) {
                if (batch->boundaries[row] == GPUM_BOUNDARY_FRAME) continue;
                wrong += uint64_t{batch->frames[row] != seen++ || batch.bits(0, row) != 16 * (batch->frames[row] % 7)};
            }
        }
    };
    for (uint64_t frame = 0; frame < frames; ++frame) {
        if (frame >= in_flight) take_until(frame - in_flight + 1);
        Commands commands(gpu, buffers[frame % in_flight], {.flags = counting});
        gpu.submit({&draw_in_scope(commands, "work", static_cast<uint32_t>(frame % 7))}, {.frame = frame});
        gpu.session.end_frame(frame);
    }
    take_until(frames);
    CHECK(wrong == 0);
    CHECK(gpu.session.info().dropped_scopes == 0);
    CHECK(gpu.session.info().query_slots <= 4096);
}

TEST_CASE("5,000 scopes all arrive, or as many as the cap allows") {
    const uint32_t cap = GENERATE(0, 128);
    const uint32_t expected = cap != 0 ? cap : 5000;
    Gpu gpu({.max_scopes = cap, .size = 4});
    Commands commands = gpu.record();
    commands.begin_rendering();
    for (uint64_t i = 0; i < 5000; ++i) {
        const Scope scope(commands, {.name = "draw", .tag = i});
        commands.draw(1);
    }
    commands.end_rendering();
    const Rows rows = gpu.run(commands);

    const std::vector<Row> draws = rows.named("draw");
    REQUIRE(draws.size() == expected);
    CHECK(std::ranges::all_of(draws, [](const Row& row) {
        return row.tag == row.index && row.value(samples) == 16 && row.status(duration) == "valid";
    }));
    CHECK(rows.frames.at(0).dropped_scopes == 5000 - expected);
    CHECK(gpu.session.info().dropped_scopes == 5000 - expected);
    CHECK(rows.only("frame").status(samples) == (cap != 0 ? "partial" : "valid"));
    CHECK(rows.only("frame").bits(samples) == uint64_t{16} * expected);
}

TEST_CASE("a pool that cannot be created drops values, and a later one works") {
    Gpu gpu;
    gpu.wrapper.should_fail = [](const std::string& call) { return call == "vkCreateQueryPool"; };
    Commands failing = gpu.record();
    for (int i = 0; i < 100; ++i) {
        const Scope scope(failing, "starved");
        failing.pass(1);
    }
    const Rows rows = gpu.run(failing);
    CHECK(rows.named("starved").size() == 100);
    CHECK(rows.all.front().status(duration) == "dropped");
    CHECK(rows.all.front().status(samples) == "dropped");
    CHECK(gpu.wrapper.calls["vkCreateQueryPool"] <= 3);

    gpu.wrapper.should_fail = nullptr;
    Commands working = gpu.record();
    gpu.submit({&draw_in_scope(working, "fed", 2)});
    gpu.check_triangles(gpu.drain().only("fed"), 2);
}

TEST_CASE("a failure at any driver call gives no wrong value, no invalid command and no leak") {
    const uint32_t flags = counting | GENERATE(0U, uint32_t{GPUM_VK_RECORDER_REUSABLE});
    const bool brings_fence = GENERATE(false, true);
    Gpu gpu;
    VkCommandBuffer buffer = gpu.new_command_buffer();
    bool has_failed = true;
    uint64_t failing_call = 0;
    for (; has_failed; ++failing_call) {
        CAPTURE(flags, brings_fence, failing_call);
        gpu.session = gpumetrics::vulkan::create_session(gpu.context, gpu.session_desc);
        gpu.reader = gpumetrics::Reader(gpu.session);
        uint64_t calls = 0;
        has_failed = false;
        gpu.wrapper.should_fail = [&](const std::string& call) {
            if (call == "vkResetQueryPool" || call == "vkGetFenceStatus" || calls++ != failing_call) return false;
            return has_failed = true;
        };

        for (const uint32_t triangles : {2, 3}) {
            std::optional<Commands> commands;
            const auto begin = [&] {
                commands.emplace(gpu, buffer, gpum_vk_recorder_desc{.flags = flags});
                return true;
            };
            if (result_of(begin) != GPUM_SUCCESS) {
                CHECK_VK(vkEndCommandBuffer(buffer));
                begin();
            }
            if (!commands) FAIL("No recorder");
            draw_in_scope(*commands, "work", triangles);
            const SubmitOptions options{.fence = brings_fence ? make_fence(gpu.owner, 0) : VK_NULL_HANDLE};
            // A failed submit leaves the recorder as it was.
            if (gpu.try_submit({&*commands}, options) != GPUM_SUCCESS) gpu.submit({&*commands}, options);
            const Row row = gpu.drain().only("work");
            CHECK(
                (row.bits(samples) == uint64_t{4096} * triangles || (has_failed && row.status(samples) == "dropped")));
        }
        gpu.wrapper.should_fail = nullptr;
    }
    CHECK(failing_call > 8);
}

TEST_CASE("slots that were taken and never written are not waited for") {
    Gpu gpu;
    // Its results are copied, which waits for every slot that the copy covers.
    Commands commands = gpu.record(counting | GPUM_VK_RECORDER_REUSABLE);
    Commands never_executed = gpu.record(counting | GPUM_VK_RECORDER_SECONDARY);
    {
        const Scope scope(never_executed, "unwritten");
    }
    never_executed.end();
    for (int i = 0; i < 3; ++i) const Scope scope(commands, "written");
    const Rows rows = gpu.run(commands);
    CHECK(rows.named("written").size() == 3);
    CHECK(rows.named("unwritten").empty());
}

TEST_CASE("recorders are submitted in any order, late or never") {
    Gpu gpu;
    Commands a = gpu.record();
    Commands b = gpu.record();
    Commands c = gpu.record();
    Commands late = gpu.record();
    draw_in_scope(a, "a", 1);
    draw_in_scope(b, "b", 2);
    draw_in_scope(c, "c", 3);
    draw_in_scope(late, "late", 4);
    gpu.submit({&c});
    gpu.submit({&a});
    CHECK(gpum_recorder_release(b) == GPUM_SUCCESS);
    const Rows rows = gpu.drain();
    REQUIRE(rows.all.size() == 2);
    CHECK(rows.all[0].name == "c");
    gpu.check_triangles(rows.only("c"), 3);
    gpu.check_triangles(rows.only("a"), 1);

    VkCommandBuffer buffer = gpu.new_command_buffer();
    for (int frame = 0; frame < 300; ++frame) {
        Commands commands(gpu, buffer, {.flags = counting});
        {
            const Scope scope(commands, "other");
        }
        gpu.run(commands);
    }
    gpu.submit({&late});
    const Row row = gpu.drain().only("late");
    gpu.check_triangles(row, 4);
    CHECK(row.frame == 300);
}

TEST_CASE("a reusable recorder gives one result for each submit") {
    Gpu gpu;
    Commands commands = gpu.record(counting | GPUM_VK_RECORDER_REUSABLE);
    draw_in_scope(commands, "again", 2);
    Rows rows;
    for (int i = 0; i < 100; ++i) {
        gpu.submit({&commands});
        rows.take_from(gpu.reader);
    }
    // These two are in flight together, and outlive the recorder.
    gpu.submit({&commands}, {.gate = 1});
    gpu.submit({&commands});
    CHECK(gpum_recorder_release(commands) == GPUM_SUCCESS);
    gpu.open_gate(1);
    REQUIRE(gpu.session.wait(1min));
    rows.take_from(gpu.reader);

    REQUIRE(rows.all.size() == 102);
    for (size_t i = 0; i < rows.all.size(); ++i) {
        CHECK(rows.all[i].submit == i);
        gpu.check_triangles(rows.all[i], 2);
        if (i > 0) CHECK(rows.all[i].start_ns >= rows.all[i - 1].end_ns);
    }
}

TEST_CASE("teardown frees nothing that is in flight, and loses no frame") {
    Gpu gpu;
    for (uint64_t frame = 0; frame < 21; ++frame) {
        Commands commands = gpu.record();
        gpu.submit({&draw_in_scope(commands, "held", 1)}, {.frame = frame, .gate = frame == 0 ? 1U : 0U});
        // The last frame is left for the destroy to end.
        if (frame < 20) gpu.session.end_frame(frame);
    }
    Commands abandoned = gpu.record();
    CHECK_FAILS(BUSY, "21 of its submits have not finished", gpum_session_destroy(gpu.session, 10'000'000));
    Rows rows;
    CHECK(rows.take_from(gpu.reader) == GPUM_NOT_READY);
    CHECK(rows.all.empty());

    gpu.open_gate(1);
    CHECK(gpum_session_destroy(gpu.session, GPUM_WAIT_FOREVER) == GPUM_SUCCESS);
    CHECK(rows.take_from(gpu.reader) == GPUM_END);
    CHECK(rows.frames.size() == 21);
    for (const Row& row : rows.all) gpu.check_triangles(row, 1);
    CHECK_FAILS(INVALID_PARAMETER, "destroyed with its session", gpum_recorder_end(abandoned));
}

TEST_CASE("device loss marks everything pending, and another GPU keeps reporting") {
    Gpu gpu;
    const bool found_by_submit = GENERATE(false, true);
    gpu.wrapper.visible_fences = 0;
    for (uint64_t frame = 0; frame < 3; ++frame) {
        Commands commands = gpu.record();
        gpu.submit({&draw_in_scope(commands, "pending", 1)}, {.frame = frame});
        gpu.session.end_frame(frame);
    }
    gpu.wrapper.is_lost = true;
    if (found_by_submit) {
        for (int i = 0; i < 2; ++i) {
            Commands commands = gpu.record();
            CHECK_FAILS(DEVICE_LOST, "lost", gpu.try_submit({&draw_in_scope(commands, "too late", 1)}));
            CHECK(!commands.recorder);
        }
    }
    CHECK_FAILS(DEVICE_LOST, "lost", gpum_session_wait(gpu.session, GPUM_WAIT_FOREVER));
    Rows rows;
    CHECK_FAILS(DEVICE_LOST, "lost", rows.take_from(gpu.reader));
    CHECK_FAILS(DEVICE_LOST, "lost", gpu.reader.wait(1h));
    CHECK(gpu.session.info().is_device_lost == 1);
    CHECK(rows.named("pending").size() == 3);
    CHECK(rows.named("too late").size() == (found_by_submit ? 2 : 0));
    CHECK(rows.frames.size() == 3);
    for (const Row& row : rows.all) {
        for (const char* column : {duration, vertices, samples}) CHECK(row.status(column) == "device_lost");
        CHECK(row.start_ns == GPUM_NO_TIME);
    }

    const TestDevice other(0);
    gpumetrics::Session session =
        gpumetrics::vulkan::create_session(gpu.context, {.instance = other.instance,
                                                         .physical_device = other.physical_device,
                                                         .device = other.device,
                                                         .get_instance_proc_addr = vkGetInstanceProcAddr});
    gpumetrics::Reader reader(session);
    const std::unique_ptr<resources, void (*)(resources*)> owner(resources_create(other.physical_device, other.device),
                                                                 resources_destroy);
    VkCommandBuffer buffer = make_command_buffer(owner.get(), 0, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK_VK(vkBeginCommandBuffer(buffer, &begin));
    const std::array recorders{gpumetrics::vulkan::begin_recorder(session, buffer).release()};
    {
        const Scope scope(recorders[0], "alive");
    }
    gpumetrics::check(gpum_recorder_end(recorders[0]));
    CHECK_VK(vkEndCommandBuffer(buffer));
    const VkSubmitInfo batch{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders);
    gpumetrics::check(gpum_vk_queue_submit(session, other.queue, 1, &batch, VK_NULL_HANDLE, &desc));
    CHECK(reader.wait(1min).status(0, 0) == GPUM_STATUS_VALID);
}

TEST_CASE("the application's allocation callbacks are used, and everything is freed") {
    struct Tally {
        std::atomic<int64_t> made;
        std::atomic<int64_t> live;
    } tally{};
    const VkAllocationCallbacks callbacks{.pUserData = &tally,
                                          .pfnAllocation =
                                              [](void* user, size_t size, size_t alignment, VkSystemAllocationScope) {
                                                  ++static_cast<Tally*>(user)->made;
                                                  ++static_cast<Tally*>(user)->live;
                                                  alignment = std::max<size_t>(alignment, 16);
                                                  return std::aligned_alloc(alignment,
                                                                            (size + alignment) / alignment * alignment);
                                              },
                                          .pfnReallocation =
                                              [](void* user, void* old, size_t size, size_t, VkSystemAllocationScope) {
                                                  static_cast<Tally*>(user)->live += old == nullptr ? 1 : 0;
                                                  return std::realloc(old, size);
                                              },
                                          .pfnFree =
                                              [](void* user, void* memory) {
                                                  static_cast<Tally*>(user)->live -= memory != nullptr ? 1 : 0;
                                                  std::free(memory);
                                              }};
    {
        Gpu gpu({.allocator = &callbacks});
        Commands commands = gpu.record(counting | GPUM_VK_RECORDER_REUSABLE);
        gpu.submit({&draw_in_scope(commands, "work", 1)});
        gpu.check_triangles(gpu.drain().only("work"), 1);
    }
    CHECK(tally.made > 0);
    CHECK(tally.live == 0);
}
