#include "vulkan/gpu.hpp"

TEST_CASE("the validation layer is on, with synchronization validation") {
    Gpu gpu;
    Commands commands = gpu.record(0);
    const square_image image = make_image(gpu.owner, VK_FORMAT_R8G8B8A8_UNORM,
                                          VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT, 4, 1);
    record_first_use(commands.handle, &image);
    const VkClearColorValue black{};
    const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    for (int i = 0; i < 2; ++i)
        vkCmdClearColorImage(commands.handle, image.image, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &whole);
    commands.end();
    const std::vector<std::string> messages = gpu.take_messages();
    REQUIRE(!messages.empty());
    CHECK((contains(messages.front(), "WRITE_AFTER_WRITE") || contains(messages.front(), "WRITE-AFTER-WRITE")));
}

TEST_CASE("triangles, samples and invocations have their known counts") {
    const gpum_vk_features withheld =
        GENERATE(0U, GPUM_VK_FEATURE_HOST_QUERY_RESET | GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS);
    const bool reads_on_host = GENERATE(false, true);
    Gpu gpu({.metrics = "gpu.duration, pipeline.*, pipeline.input_vertices, pipeline.input_primitives, "
                        "pipeline.vertex_invocations, "
                        "pipeline.clipping_invocations, pipeline.compute_invocations",
             .withheld = withheld,
             .fake = reads_on_host ? std::optional(FakeHardware{}) : std::nullopt});
    Commands commands = gpu.record();
    for (const uint32_t triangles : {1, 10}) {
        const Scope scope(commands, triangles == 1 ? "one" : "ten");
        commands.pass(triangles);
    }
    {
        const Scope scope(commands, "dispatch");
        commands.dispatch(4);
    }
    {
        const Scope scope(commands, "empty");
    }
    const Rows rows = gpu.run(commands);

    const Row one = rows.only("one");
    CHECK(one.value(samples) == 4096);
    gpu.check_statistic(one, vertices, 3);
    gpu.check_statistic(one, "pipeline.input_primitives", 1);
    gpu.check_statistic(one, "pipeline.vertex_invocations", 3);
    gpu.check_statistic(one, "pipeline.clipping_invocations", 1);
    gpu.check_statistic(one, invocations, 0);
    if (gpu.has(GPUM_VK_FEATURE_PIPELINE_STATISTICS)) {
        CHECK(one.value("pipeline.clipping_primitives") >= 1);
        // Some drivers count every lane of a block along an edge.
        CHECK(one.value("pipeline.fragment_invocations") >= 4096);
        CHECK(one.value("pipeline.fragment_invocations") <= 4352);
    }
    gpu.check_triangles(rows.only("ten"), 10);
    gpu.check_statistic(rows.only("dispatch"), invocations, 1024);
    gpu.check_triangles(rows.only("empty"), 0);
    gpu.check_triangles(rows.only("frame"), 11);
    gpu.check_statistic(rows.only("frame"), invocations, 1024);
}

TEST_CASE("geometry, tessellation, task and mesh stages are counted") {
    Gpu gpu({.metrics = "pipeline.input_vertices, pipeline.samples_passed, pipeline.geometry_invocations, "
                        "pipeline.geometry_primitives, "
                        "pipeline.tessellation_patches, pipeline.tessellation_invocations, pipeline.task_invocations, "
                        "pipeline.mesh_invocations"});
    const bool has_stages = gpu.has(GPUM_VK_FEATURE_GEOMETRY_SHADER | GPUM_VK_FEATURE_TESSELLATION_SHADER);
    const bool has_mesh = gpu.has(GPUM_VK_FEATURE_MESH_SHADER_QUERIES);
    REQUIRE(has_stages == (driver_under_test() != "swiftshader"));
    REQUIRE((has_mesh || driver_under_test() != "lavapipe-current"));

    Commands classic = gpu.record();
    for (const Shaders shaders : {Shaders::geometry, Shaders::tessellation}) {
        const Scope scope(classic, shaders == Shaders::geometry ? "geometry" : "tessellation");
        if (has_stages) classic.pass(5, 0, shaders);
    }
    const Rows rows = gpu.run(classic);
    gpu.check_statistic(rows.only("geometry"), "pipeline.geometry_invocations", 5);
    gpu.check_statistic(rows.only("geometry"), "pipeline.geometry_primitives", 10);
    gpu.check_statistic(rows.only("tessellation"), "pipeline.tessellation_patches", 5);
    gpu.check_statistic(rows.only("tessellation"), "pipeline.tessellation_invocations", 15);

    Commands meshes = gpu.record(GPUM_VK_RECORDER_COUNT | GPUM_VK_RECORDER_MESH_DRAWS);
    {
        const Scope scope(meshes, "mesh");
        meshes.pass(3, 0, has_mesh ? Shaders::mesh : Shaders::plain);
    }
    const Row mesh = gpu.run(meshes).only("mesh");
    CHECK(mesh.status(vertices) == "unsupported");
    CHECK(mesh.value(samples) == 3 * 4096);
    if (has_mesh) {
        CHECK(mesh.value("pipeline.task_invocations") == 6);
        CHECK(mesh.value("pipeline.mesh_invocations") == 12);
    } else {
        CHECK(mesh.status("pipeline.mesh_invocations") == "unsupported");
    }
}

TEST_CASE("a parent is inclusive of its child, and exclusive on request") {
    Gpu gpu({.metrics =
                 "gpu.duration, gpu.duration@exclusive, pipeline.input_vertices, pipeline.input_vertices@exclusive, "
                 "pipeline.samples_passed, pipeline.samples_passed@exclusive"});
    const bool is_inside_pass = GENERATE(false, true);
    Commands commands = gpu.record();
    const auto draw = [&](uint32_t triangles) { is_inside_pass ? commands.draw(triangles) : commands.pass(triangles); };
    {
        const Scope parent(commands, "parent");
        if (is_inside_pass) commands.begin_rendering();
        draw(1);
        {
            const Scope child(commands, "child");
            draw(2);
        }
        draw(4);
        if (is_inside_pass) commands.end_rendering();
    }
    const Rows rows = gpu.run(commands);
    const Row parent = rows.only("parent");
    const Row child = rows.only("child");
    gpu.check_statistic(parent, vertices, 21);
    gpu.check_statistic(parent, "pipeline.input_vertices@exclusive", 15);
    gpu.check_statistic(child, vertices, 6);
    gpu.check_triangles(parent, 7);
    gpu.check_triangles(parent, 5, "@exclusive");
    gpu.check_triangles(child, 2, "@exclusive");
    CHECK(parent.value("gpu.duration@exclusive") == parent.value(duration) - child.value(duration));
    CHECK(child.parent == parent.id);
    CHECK(parent.parent == rows.only("frame").id);
    CHECK(child.path == "frame/parent/child");
    CHECK(parent.start_ns <= child.start_ns);
    CHECK(child.end_ns <= parent.end_ns);
}

TEST_CASE("the result tagged frame n is frame n's, however late it comes") {
    Gpu gpu;
    constexpr uint64_t frames = 40;
    Rows rows;
    for (uint64_t frame = 0; frame < frames; ++frame) {
        Commands commands = gpu.record();
        {
            const Scope scope(commands, {.name = "work", .tag = 1000 + frame});
            commands.pass(static_cast<uint32_t>(frame));
        }
        gpu.submit({&commands.end()}, {.frame = frame});
        const uint64_t latency = 1 + (frame * 7 % 5);
        gpu.wrapper.visible_fences = frame + 1 - std::min(frame + 1, latency);
        gpu.wait_idle();
        gpu.session.end_frame(frame);
        rows.take_from(gpu.reader);
        CHECK(rows.frames.size() <= frame);
    }
    gpu.wrapper.visible_fences = UINT64_MAX;
    REQUIRE(gpu.session.wait(1min));
    rows.take_from(gpu.reader);

    const std::vector<Row> work = rows.named("work");
    REQUIRE(work.size() == frames);
    REQUIRE(rows.frames.size() == frames);
    for (uint64_t frame = 0; frame < frames; ++frame) {
        CHECK(work[frame].frame == frame);
        CHECK(work[frame].tag == 1000 + frame);
        CHECK(work[frame].path_id == work[0].path_id);
        CHECK(rows.frames[frame].frame == frame);
        gpu.check_triangles(work[frame], frame);
    }
}

TEST_CASE("every metric gives the same alone as with all the others") {
    Gpu gpu({.metrics = "gpu.duration, pipeline.*"});
    const auto measure = [&] {
        Commands commands = gpu.record();
        {
            const Scope scope(commands, "work");
            commands.pass(3);
            commands.dispatch(2);
        }
        return gpu.run(commands).only("work");
    };
    const Row together = measure();
    CHECK(together.cells.size() >= (gpu.has(GPUM_VK_FEATURE_PIPELINE_STATISTICS) ? 13 : 2));
    for (const auto& [name, cell] : together.cells) {
        INFO(name);
        gpu.session.select(name.c_str());
        const Row alone = measure();
        REQUIRE(alone.cells.size() == 1);
        CHECK(alone.end_ns > alone.start_ns);
        CHECK((name == duration ? alone.value(name) > 0 : alone.value(name) == together.value(name)));
    }
}

TEST_CASE("a metric is collected only at the boundaries that it was selected for") {
    Gpu gpu({.metrics = "gpu.duration@draw, pipeline.samples_passed@frame@region"});
    Commands commands = gpu.record();
    {
        const Scope region(commands, "region");
        commands.begin_rendering();
        for (const uint32_t triangles : {1, 2}) {
            const Scope draw(commands, {.boundary = GPUM_BOUNDARY_DRAW, .name = "draw"});
            commands.draw(triangles);
        }
        commands.end_rendering();
    }
    const Rows rows = gpu.run(commands);
    CHECK(rows.only("region").value(samples) == 3 * 4096);
    CHECK(rows.only("region").status(duration) == "not_collected");
    CHECK(rows.only("frame").value(samples) == 3 * 4096);
    CHECK(rows.only("frame").status(duration) == "not_collected");
    const std::vector<Row> draws = rows.named("draw");
    REQUIRE(draws.size() == 2);
    for (uint32_t i = 0; i < 2; ++i) {
        CHECK(draws[i].boundary == GPUM_BOUNDARY_DRAW);
        CHECK(draws[i].index == i);
        CHECK(draws[i].value(duration) > 0);
        CHECK(draws[i].status(samples) == "not_collected");
    }
}

TEST_CASE("counting survives constants that are pushed before a pipeline is bound") {
    Gpu gpu;
    const bool is_compute = GENERATE(false, true);
    Commands commands = gpu.record();
    {
        const Scope outer(commands, "outer");
        is_compute ? commands.dispatch() : commands.pass(1);
        const Scope inner(commands, "inner");
    }
    gpu.check_triangles(gpu.run(commands).only("outer"), is_compute ? 0 : 1);
}
