#include "vulkan/gpu.hpp"

namespace {

constexpr uint32_t secondary = GPUM_VK_RECORDER_SECONDARY | GPUM_VK_RECORDER_CONTINUES_PASS;
constexpr Pass of_secondaries{.flags = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT};

} // namespace

TEST_CASE("multiview queries take a slot for each view, also at the end of a pool") {
    const bool reads_on_host = GENERATE(false, true);
    Gpu gpu({.size = 8, .fake = reads_on_host ? std::optional(FakeHardware{}) : std::nullopt});
    Commands commands = gpu.record();
    constexpr size_t scopes = 800;
    {
        const Scope parent(commands, "views");
        commands.begin_rendering({.view_mask = 0b1011});
        for (size_t i = 0; i < scopes; ++i) {
            const Scope scope(commands, "draw");
            commands.draw(1);
        }
        commands.end_rendering();
    }
    const Rows rows = gpu.run(commands);
    const std::vector<Row> draws = rows.named("draw");
    REQUIRE(draws.size() == scopes);
    for (size_t i = 0; i < scopes; ++i) {
        REQUIRE(draws[i].value(samples) == 3 * 64);
        REQUIRE(draws[i].status(duration) == "valid");
        if (i > 0) REQUIRE(draws[i].start_ns >= draws[i - 1].start_ns);
    }
    CHECK(rows.only("views").value(samples) == scopes * 3 * 64);
}

TEST_CASE("multiview counts add up however the driver spreads them, and times use the first slot") {
    using Counts = std::array<uint64_t, 3>;
    const Counts counts = GENERATE(Counts{300, 0, 0}, Counts{100, 100, 100});
    Gpu gpu({.metrics = "gpu.duration, pipeline.samples_passed", .fake = FakeHardware{}});
    gpu.wrapper.scripted_ticks = {5000, 5700};
    gpu.wrapper.edit_results = [&](VkQueryType type, std::span<uint64_t> words) {
        CHECK(words.size() / 2 == (type == VK_QUERY_TYPE_OCCLUSION ? 3 : 1));
        for (size_t slot = 0; type == VK_QUERY_TYPE_OCCLUSION && slot < words.size() / 2; ++slot) {
            words[2 * slot] = counts.at(slot);
            words[(2 * slot) + 1] = 1;
        }
    };
    Commands commands = gpu.record();
    commands.begin_rendering({.view_mask = 0b1011});
    {
        const Scope scope(commands, "draw");
        commands.draw(1);
    }
    commands.end_rendering();
    const Row row = gpu.run(commands).only("draw");
    CHECK(row.value(samples) == 300);
    CHECK(row.value(duration) == 700);
}

TEST_CASE("scopes span the subpasses of a render pass object") {
    Gpu gpu;
    const square_image image =
        make_image(gpu.owner, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, 64, 2);
    const uint32_t view_mask = GENERATE(0, 0b11);
    const uint64_t views = view_mask != 0 ? 2 : 1;
    const render_target target = make_target(gpu.owner, &image, nullptr, 2, view_mask);
    Commands commands = gpu.record();
    record_first_use(commands.handle, &image);
    const auto change_pass = [&](bool is_inside) {
        gpu.wrapper.with_checker([&](QueryChecker& checker) {
            checker.change_pass(commands.handle, is_inside, is_inside ? view_mask : 0, false);
        });
    };
    const auto draw = [&](uint32_t subpass, uint32_t triangles) {
        constexpr uint32_t load = 0;
        vkCmdBindPipeline(commands.handle, VK_PIPELINE_BIND_POINT_GRAPHICS,
                          gpu.pipeline(Shaders::plain, view_mask, &target, subpass));
        vkCmdPushConstants(commands.handle, gpu.layout.layout, VK_SHADER_STAGE_ALL, 0, sizeof load, &load);
        vkCmdDraw(commands.handle, 3 * triangles, 1, 0, 0);
    };
    {
        const Scope whole(commands, "whole");
        gpumetrics::vulkan::enter_pass(
            commands,
            [&] {
                record_begin_pass(commands.handle, &target, VK_SUBPASS_CONTENTS_INLINE);
                change_pass(true);
            },
            view_mask);
        draw(0, 1);
        {
            const Scope across(commands, "across");
            draw(0, 2);
            gpumetrics::vulkan::enter_pass(
                commands,
                [&] {
                    vkCmdNextSubpass(commands.handle, VK_SUBPASS_CONTENTS_INLINE);
                    change_pass(true);
                },
                view_mask);
            draw(1, 4);
        }
        draw(1, 8);
        gpumetrics::vulkan::leave_pass(commands, [&] {
            vkCmdEndRenderPass(commands.handle);
            change_pass(false);
        });
    }
    const Rows rows = gpu.run(commands);
    CHECK(rows.only("across").value(samples) == views * 6 * 4096);
    CHECK(rows.only("whole").value(samples) == views * 15 * 4096);
}

TEST_CASE("in a pass that was not cut, a child gets its time and says that it has no counts") {
    Gpu gpu;
    Commands commands = gpu.record();
    {
        const Scope parent(commands, "parent");
        commands.begin_rendering({.is_cut = false});
        commands.draw(1);
        {
            const Scope child(commands, "child");
            commands.draw(2);
        }
        commands.end_rendering();
    }
    const Rows rows = gpu.run(commands);
    gpu.check_triangles(rows.only("parent"), 3);
    CHECK(rows.only("child").status(samples) == "unsupported");
    CHECK(rows.only("child").value(duration) > 0);
}

TEST_CASE("a scope that ends inside a pass that was not cut is not charged for the rest of it") {
    Gpu gpu;
    Commands commands = gpu.record();
    {
        const Scope outer(commands, "outer");
        commands.pass(1);
        {
            const Scope inner(commands, "inner");
            commands.begin_rendering({.is_cut = false});
            commands.draw(2);
        }
        commands.draw(4);
        commands.end_rendering();
    }
    const Rows rows = gpu.run(commands);
    CHECK(rows.only("inner").status(samples) == "dropped");
    CHECK(rows.only("outer").status(samples) == "partial");
    CHECK(rows.only("outer").bits(samples) <= 7 * 4096);
}

TEST_CASE("a parent covers its secondaries, or says that it is partial") {
    Gpu gpu;
    const uint32_t last_flags = GENERATE_COPY(uint32_t{counting}, 0U, counting | GPUM_VK_RECORDER_OWN_OCCLUSION);
    const uint32_t reuse = GENERATE(0U, uint32_t{GPUM_VK_RECORDER_REUSABLE});
    std::vector<Commands> parts;
    for (uint32_t i = 0; i < 4; ++i) {
        Commands& part = parts.emplace_back(gpu.record(secondary | reuse | (i == 3 ? last_flags : counting)));
        part.draw(4);
        {
            const Scope scope(part, "part");
            part.draw(6);
        }
        part.end();
    }
    Commands primary = gpu.record();
    {
        const Scope parent(primary, "parent");
        primary.begin_rendering(of_secondaries);
        const Scope sealed(primary, "sealed");
        primary.execute({parts.data(), &parts[1], &parts[2], &parts[3]});
        primary.end_rendering();
    }
    CHECK(static_cast<bool>(parts[0].recorder) == (reuse != 0));
    const Rows rows = gpu.run(primary);

    CHECK(rows.only("sealed").status(duration) == "unsupported");
    CHECK(rows.only("parent").value(duration) > 0);
    REQUIRE(rows.named("part").size() == 4);
    CHECK(rows.named("part")[0].path == "frame/parent/sealed/part");
    gpu.check_triangles(rows.named("part")[0], 6);
    if (last_flags == counting) {
        gpu.check_statistic(rows.only("parent"), vertices, 120);
        gpu.check_triangles(rows.only("parent"), 40);
    } else {
        CHECK(rows.only("parent").status(samples) == "partial");
        CHECK(rows.only("parent").bits(samples) == 30 * 4096);
        CHECK(rows.named("part")[3].status(samples) == (last_flags == 0 ? "not_collected" : "unsupported"));
    }
}

TEST_CASE("a secondary that has no recorder makes its parent partial") {
    Gpu gpu;
    Commands foreign = gpu.record(secondary);
    foreign.draw(5);
    foreign.end().recorder = {};
    Commands primary = gpu.record();
    {
        const Scope parent(primary, "parent");
        primary.pass(1);
        primary.begin_rendering(of_secondaries);
        primary.execute({&foreign});
        primary.end_rendering();
    }
    const Row parent = gpu.run(primary).only("parent");
    CHECK(parent.status(samples) == "partial");
    CHECK(parent.bits(samples) == 4096);
}

TEST_CASE("no query is recorded while a pass is suspended") {
    Gpu gpu;
    const gpum_scope whole = gpu.session.reserve("whole");
    Commands first = gpu.record();
    {
        const Scope scope(first, {.name = "ends while suspended", .parent = whole});
        first.begin_rendering({.flags = VK_RENDERING_SUSPENDING_BIT});
        {
            const Scope inside(first, "first half");
            first.draw(1);
        }
        first.end_rendering();
    }
    Commands second = gpu.record(counting | GPUM_VK_RECORDER_RESUMES_PASS);
    {
        const Scope scope(second, {.name = "begins while suspended", .parent = whole});
        second.begin_rendering({.flags = VK_RENDERING_RESUMING_BIT});
        second.draw(2);
        second.end_rendering();
    }
    gpu.submit({&first.end(), &second.end()});
    gpu.session.end_frame(0);
    const Rows rows = gpu.drain();
    CHECK(rows.only("first half").value(duration) > 0);
    CHECK(rows.only("ends while suspended").status(duration) == "unsupported");
    CHECK(rows.only("begins while suspended").status(duration) == "unsupported");
    gpu.check_triangles(rows.only("begins while suspended"), 2);
    gpu.check_triangles(rows.only("whole"), 3);
}

TEST_CASE("the application's own queries are left alone") {
    Gpu gpu;
    const VkQueryPoolCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_OCCLUSION, .queryCount = 1};
    VkQueryPool pool = VK_NULL_HANDLE;
    CHECK_VK(vkCreateQueryPool(gpu.device, &info, nullptr, &pool));
    const bool pauses = GENERATE(false, true);
    Commands commands = gpu.record(counting | (pauses ? 0 : GPUM_VK_RECORDER_OWN_OCCLUSION));
    {
        const Scope scope(commands, "scope");
        commands.pass(1);
        if (pauses) commands.recorder.pause();
        vkCmdResetQueryPool(commands.handle, pool, 0, 1);
        vkCmdBeginQuery(commands.handle, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
        commands.pass(2);
        vkCmdEndQuery(commands.handle, pool, 0);
        if (pauses) commands.recorder.resume();
        commands.pass(4);
    }
    const Row row = gpu.run(commands).only("scope");
    CHECK(row.value(duration) > 0);
    CHECK(row.status(samples) == (pauses ? "partial" : "unsupported"));
    if (pauses) CHECK(row.bits(samples) == 5 * 4096);
    if (!pauses) gpu.check_statistic(row, vertices, 21);

    uint64_t own = 0;
    CHECK_VK(vkGetQueryPoolResults(gpu.device, pool, 0, 1, sizeof own, &own, sizeof own,
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    CHECK(own == 2 * 4096);
    vkDestroyQueryPool(gpu.device, pool, nullptr);
}

TEST_CASE("a reserved scope gathers its parts and children from several recorders") {
    Gpu gpu({.metrics =
                 "gpu.duration, pipeline.input_vertices, pipeline.samples_passed, pipeline.samples_passed@exclusive"});
    const gpum_scope scene = gpu.session.reserve("scene");
    const gpum_scope opaque = gpu.session.reserve("opaque", scene);
    CHECK(gpu.session.reserve("opaque", scene).id == opaque.id);
    gpu.session.reserve("unused");

    for (uint64_t frame = 0; frame < 2; ++frame) {
        // The child is recorded, and submitted, before any part of its parent.
        Commands child = gpu.record();
        {
            const Scope scope(child, {.name = "child", .parent = opaque});
            child.pass(1);
        }
        gpu.submit({&child.end()});
        for (const uint32_t triangles : {2, 4}) {
            Commands part = gpu.record();
            {
                const Scope scope(part, {.reserved_scope = opaque, .tag = 77});
                part.pass(triangles);
                const Scope nested(part, "nested");
                part.pass(8);
            }
            gpu.submit({&part.end()});
        }
        CHECK(gpu.session.wait(1min));
        gpu.session.end_frame(frame);
        const Rows rows = gpu.drain();

        REQUIRE(rows.all.size() == 6);
        CHECK(rows.frames.at(0).row_count == 6);
        const Row whole = rows.only("opaque");
        gpu.check_triangles(whole, 23);
        gpu.check_triangles(rows.only("scene"), 23);
        gpu.check_triangles(rows.only("frame"), 23);
        CHECK(whole.value("pipeline.samples_passed@exclusive") == 6 * 4096);
        CHECK(whole.tag == 77);
        CHECK(whole.parent == rows.only("scene").id);
        CHECK(rows.only("child").parent == whole.id);
        CHECK(rows.named("nested").at(1).parent == whole.id);
        CHECK(rows.named("nested").at(1).path == "frame/scene/opaque/nested");
        CHECK(whole.end_ns >= rows.named("nested").at(1).end_ns);
        for (uint32_t i = 0; i < 5; ++i) CHECK(rows.all[i].index == i);
    }
}

TEST_CASE("protected work and a source that is switched off record nothing, and still run") {
    const bool has_no_queries = GENERATE(true, false);
    Gpu gpu({.disabled_sources = has_no_queries ? nullptr : " Vulkan "});
    Commands commands = gpu.record(counting | (has_no_queries ? GPUM_VK_RECORDER_NO_QUERIES : 0));
    {
        const Scope scope(commands, "hidden");
        commands.pass(1);
    }
    CHECK(gpu.wrapper.with_checker([&](QueryChecker& checker) { return checker.query_commands(commands.handle); }) ==
          0);
    for (const Row& row : gpu.run(commands).all) {
        CHECK(row.status(duration) == "unsupported");
        CHECK(row.status(samples) == "unsupported");
    }
    CHECK(gpu.wrapper.calls["vkQueueSubmit"] == 1);
}

TEST_CASE("a pass that secondaries suspend and resume gets no query in between, and counting goes on after it") {
    Gpu gpu;
    Commands first = gpu.record(counting | GPUM_VK_RECORDER_SECONDARY);
    first.begin_rendering({.flags = VK_RENDERING_SUSPENDING_BIT});
    first.draw(1);
    first.end_rendering();
    Commands second = gpu.record(counting | GPUM_VK_RECORDER_SECONDARY | GPUM_VK_RECORDER_RESUMES_PASS);
    second.begin_rendering({.flags = VK_RENDERING_RESUMING_BIT});
    second.draw(2);
    second.end_rendering();

    Commands primary = gpu.record();
    const auto recorded = [&] {
        return gpu.wrapper.with_checker([&](QueryChecker& checker) { return checker.query_commands(primary.handle); });
    };
    {
        const Scope whole(primary, "whole");
        size_t before_suspension = 0;
        {
            const Scope suspends(primary, "suspends");
            gpumetrics::check(gpum_vk_recorder_cut(primary));
            before_suspension = recorded();
            primary.execute({&first.end()});
        }
        CHECK(recorded() == before_suspension + 1);
        primary.execute({&second.end()});
        const Scope after(primary, "after");
        primary.pass(4);
    }
    const Rows rows = gpu.run(primary);
    CHECK(rows.only("suspends").status(duration) == "unsupported");
    CHECK(rows.only("after").value(duration) > 0);
    gpu.check_triangles(rows.only("after"), 4);
    gpu.check_triangles(rows.only("whole"), 7);
}

TEST_CASE("an exclusive count for regions leaves out draws, with no other metric selected") {
    Gpu gpu({.metrics = "pipeline.samples_passed@region@exclusive"});
    Commands commands = gpu.record();
    {
        const Scope region(commands, "region");
        commands.pass(1);
        const Scope draw(commands, {.boundary = GPUM_BOUNDARY_DRAW, .name = "draw"});
        commands.pass(2);
    }
    CHECK(gpu.run(commands).only("region").value("pipeline.samples_passed@exclusive") == 4096);
}

TEST_CASE("a hidden scope gives its work and children to its parent, or to the reserved scope that a submit names") {
    Gpu gpu({.metrics = "gpu.duration, pipeline.samples_passed, pipeline.samples_passed@exclusive"});
    const uint64_t triangle = gpu.target_image.size * gpu.target_image.size;
    Commands commands = gpu.record(GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_REUSABLE);
    const gpum_scope outer = gpum_scope_begin(commands, "outer");
    commands.pass(1);
    const gpum_scope shown = gpum_scope_begin(commands, "shown");
    {
        const Scope hidden(commands, "hidden");
        CHECK_FAILS(INVALID_PARAMETER, "innermost", gpum_scope_hide(commands, outer));
        commands.pass(2);
        {
            const Scope leaf(commands, "leaf");
            commands.pass(4);
        }
        gpumetrics::check(gpum_scope_hide(commands, hidden));
    }
    gpum_scope_end(commands, shown);
    gpumetrics::check(gpum_scope_hide(commands, outer));
    gpum_scope_end(commands, outer);
    const Rows rows = gpu.run(commands);
    CHECK(rows.all.size() == 3);
    CHECK(rows.only("leaf").path == "frame/shown/leaf");
    CHECK(rows.only("leaf").parent == rows.only("shown").id);
    CHECK(rows.only("leaf").index == 1);
    CHECK(rows.only("shown").value("pipeline.samples_passed@exclusive") == 2 * triangle);
    CHECK(rows.only("frame").value(samples) == 7 * triangle);

    const std::array recorders{gpum_recorder(commands)};
    const gpum_scope whole = gpu.session.reserve("whole");
    const auto submit = [&](gpum_scope part, uint64_t frame) {
        const VkSubmitInfo batch{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands.handle};
        gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders, frame);
        desc.parts = &part;
        desc.wholes = &whole;
        desc.part_count = 1;
        return gpum_vk_queue_submit(gpu.session, gpu.queue, 1, &batch, VK_NULL_HANDLE, &desc);
    };
    CHECK_FAILS(INVALID_PARAMETER, "not hidden", submit(shown, 1));
    CHECK_FAILS(INVALID_PARAMETER, "not a scope of any", submit(whole, 1));
    gpumetrics::check(submit(outer, GPUM_NO_FRAME));
    gpumetrics::check(submit(outer, 1));
    gpu.session.end_frame(1);
    const Rows again = gpu.drain();
    CHECK(again.only("leaf").path == "frame/whole/shown/leaf");
    CHECK(again.only("whole").value(samples) == 7 * triangle);
    CHECK(again.only("whole").value("pipeline.samples_passed@exclusive") == triangle);
}
