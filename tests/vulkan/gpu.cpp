#include "vulkan/gpu.hpp"

#include "cover.mesh.h"
#include "load.comp.h"
#include "load.frag.h"
#include "one.task.h"
#include "plain.tesc.h"
#include "plain.tese.h"
#include "triangle.vert.h"
#include "twice.geom.h"

namespace {

constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
constexpr uint32_t layers = 4;
constexpr uint64_t last_gate = 1'000'000;

} // namespace

Commands::Commands(Gpu& gpu, VkCommandBuffer buffer, const gpum_vk_recorder_desc& desc)
    : handle(buffer), gpu_(&gpu), pass_{desc.view_mask} {
    const bool continues = (desc.flags & GPUM_VK_RECORDER_CONTINUES_PASS) != 0;
    const bool resumes = (desc.flags & GPUM_VK_RECORDER_RESUMES_PASS) != 0;
    const VkCommandBufferInheritanceRenderingInfo rendering{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .viewMask = desc.view_mask,
        .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &format,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                     continues ? &rendering : nullptr};
    VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                  .pInheritanceInfo = &inheritance};
    if (continues) info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if ((desc.flags & GPUM_VK_RECORDER_REUSABLE) != 0) info.flags |= VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    CHECK_VK(vkBeginCommandBuffer(handle, &info));
    gpu.wrapper.begin_commands(handle, desc.queue_family);
    gpu.wrapper.with_checker(
        [&](QueryChecker& checker) { checker.change_pass(handle, continues, desc.view_mask, resumes); });
    recorder = gpumetrics::vulkan::begin_recorder(gpu.session, handle, desc);
    // The library cannot see that the fake hardware is lavapipe, and so does not keep it from crashing.
    if (gpu.wrapper.queue() != gpu.queue) {
        vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, gpu.compute_pipeline);
        vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_GRAPHICS, gpu.pipeline(Shaders::plain, desc.view_mask));
    }
}

void Commands::record_begin_rendering(Pass declared) {
    pass_ = declared;
    if ((declared.flags & VK_RENDERING_RESUMING_BIT) == 0) record_full_barrier(handle);
    const VkRenderingAttachmentInfo color{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                          .imageView = gpu_->target_image.view,
                                          .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE};
    const uint32_t size = gpu_->target_image.size;
    const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                               nullptr,
                               declared.flags,
                               {{}, {size, size}},
                               1,
                               declared.view_mask,
                               1,
                               &color};
    vkCmdBeginRendering(handle, &info);
    const bool is_sealed = (declared.flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) != 0;
    gpu_->wrapper.with_checker(
        [&](QueryChecker& checker) { checker.change_pass(handle, true, declared.view_mask, is_sealed); });
}

void Commands::record_end_rendering() {
    vkCmdEndRendering(handle);
    const bool is_suspended = (pass_.flags & VK_RENDERING_SUSPENDING_BIT) != 0;
    gpu_->wrapper.with_checker([&](QueryChecker& checker) { checker.change_pass(handle, false, 0, is_suspended); });
}

void Commands::begin_rendering(Pass declared) {
    uint32_t flags = 0;
    if ((declared.flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) != 0) flags |= GPUM_VK_PASS_SECONDARIES;
    if ((declared.flags & VK_RENDERING_SUSPENDING_BIT) != 0) flags |= GPUM_VK_PASS_SUSPENDING;
    if (declared.is_cut) gpumetrics::check(gpum_vk_recorder_cut(recorder));
    record_begin_rendering(declared);
    gpumetrics::check(gpum_vk_recorder_enter_pass(recorder, declared.view_mask, flags));
}

void Commands::end_rendering() {
    if (pass_.is_cut) gpumetrics::check(gpum_vk_recorder_cut(recorder));
    record_end_rendering();
    gpumetrics::check(gpum_vk_recorder_leave_pass(recorder));
}

void Commands::draw(uint32_t triangles, uint32_t load, Shaders shaders) {
    vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_GRAPHICS, gpu_->pipeline(shaders, pass_.view_mask));
    vkCmdPushConstants(handle, gpu_->layout.layout, VK_SHADER_STAGE_ALL, 0, sizeof load, &load);
    if (shaders == Shaders::mesh) {
        reinterpret_cast<PFN_vkCmdDrawMeshTasksEXT>(vkGetDeviceProcAddr(gpu_->device, "vkCmdDrawMeshTasksEXT"))(
            handle, triangles, 1, 1);
    } else {
        vkCmdDraw(handle, 3 * triangles, 1, 0, 0);
    }
}

void Commands::pass(uint32_t triangles, uint32_t load, Shaders shaders) {
    record_begin_rendering({});
    draw(triangles, load, shaders);
    record_end_rendering();
}

void Commands::dispatch(uint32_t groups_per_side, uint32_t load) {
    record_full_barrier(handle);
    vkCmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE, gpu_->compute_pipeline);
    vkCmdBindDescriptorSets(handle, VK_PIPELINE_BIND_POINT_COMPUTE, gpu_->layout.layout, 0, 1, &gpu_->layout.set, 0,
                            nullptr);
    vkCmdPushConstants(handle, gpu_->layout.layout, VK_SHADER_STAGE_ALL, 0, sizeof load, &load);
    vkCmdDispatch(handle, groups_per_side, groups_per_side, 1);
}

gpum_result Commands::execute(const std::vector<Commands*>& secondaries) {
    std::vector<gpum_recorder> recorders;
    for (const Commands* secondary : secondaries) recorders.push_back(*secondary);
    return gpumetrics::vulkan::execute(recorder, recorders, [&] {
        for (const Commands* secondary : secondaries) {
            vkCmdExecuteCommands(handle, 1, &secondary->handle);
            gpu_->wrapper.with_checker([&](QueryChecker& checker) { checker.execute(handle, secondary->handle); });
        }
    });
}

Commands& Commands::end() {
    recorder.end();
    CHECK_VK(vkEndCommandBuffer(handle));
    return *this;
}

Gpu::Gpu(const GpuOptions& options)
    : TestDevice(options.withheld), wrapper(queue, options.fake ? &*options.fake : nullptr),
      owner(resources_create(physical_device, device)),
      target_image(make_image(owner, format, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, options.size, layers)),
      storage_image(make_image(owner, format, VK_IMAGE_USAGE_STORAGE_BIT, options.size, 1)),
      context({.log_callback = keep_warning, .log_user_data = &warnings, .disabled_sources = options.disabled_sources}),
      session_desc{.enabled_features =
                       features | (options.fake ? GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS & ~options.withheld : 0),
                   .instance = instance,
                   .physical_device = physical_device,
                   .device = device,
                   .get_instance_proc_addr = DriverWrapper::get_instance_proc_addr,
                   .allocator = options.allocator,
                   .metrics = options.metrics,
                   .max_scopes = options.max_scopes},
      session(gpumetrics::vulkan::create_session(context, session_desc)), reader(session) {
    constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    const VkDescriptorImageInfo image{VK_NULL_HANDLE, storage_image.view, VK_IMAGE_LAYOUT_GENERAL};
    layout = make_bindings(owner, &type, &image, 1);
    compute_pipeline = make_compute_pipeline(owner, layout.layout, MAKE_STAGE(owner, COMPUTE_BIT, load_comp));

    const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                             VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
    CHECK_VK(vkCreateSemaphore(device, &semaphore, nullptr, &gate_));
    resources_adopt(owner, VK_OBJECT_TYPE_SEMAPHORE, reinterpret_cast<uint64_t>(gate_));

    VkCommandBuffer set_up = new_command_buffer();
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK_VK(vkBeginCommandBuffer(set_up, &begin));
    record_first_use(set_up, &target_image);
    record_first_use(set_up, &storage_image);
    CHECK_VK(vkEndCommandBuffer(set_up));
    const VkSubmitInfo batch{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &set_up};
    CHECK_VK(vkQueueSubmit(queue, 1, &batch, VK_NULL_HANDLE));
    wait_idle();
}

Gpu::~Gpu() {
    open_gate(last_gate);
    wrapper.stalled_queues.clear();
    wrapper.visible_fences = UINT64_MAX;
    if (session && gpum_session_destroy(session, 60'000'000'000) != GPUM_SUCCESS) FAIL_CHECK(gpum_last_error_message());
    wait_idle();
    resources_destroy(owner);
    for (const std::string& complaint : wrapper.with_checker([](QueryChecker& checker) { return checker.complaints; }))
        FAIL_CHECK(complaint);
}

VkCommandBuffer Gpu::new_command_buffer(VkCommandBufferLevel level) {
    const std::scoped_lock lock(pipelines_mutex_);
    return make_command_buffer(owner, 0, level);
}

Commands Gpu::record(uint32_t flags, Family family, uint32_t view_mask) {
    const bool is_secondary = (flags & GPUM_VK_RECORDER_SECONDARY) != 0;
    return {*this,
            new_command_buffer(is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY),
            {.flags = flags, .queue_family = family, .view_mask = view_mask}};
}

VkPipeline Gpu::pipeline(Shaders shaders, uint32_t view_mask, const render_target* target, uint32_t subpass) {
    const std::scoped_lock lock(pipelines_mutex_);
    const render_target dynamic{.size = target_image.size, .has_color = 1};
    if (target == nullptr) target = &dynamic;
    VkPipeline& made = pipelines_[{shaders, view_mask, target->pass, subpass}];
    if (made != VK_NULL_HANDLE) return made;

    std::vector stages{MAKE_STAGE(owner, FRAGMENT_BIT, load_frag)};
    if (shaders != Shaders::mesh) stages.push_back(MAKE_STAGE(owner, VERTEX_BIT, triangle_vert));
    if (shaders == Shaders::geometry) stages.push_back(MAKE_STAGE(owner, GEOMETRY_BIT, twice_geom));
    if (shaders == Shaders::tessellation) {
        stages.insert(stages.end(), {MAKE_STAGE(owner, TESSELLATION_CONTROL_BIT, plain_tesc),
                                     MAKE_STAGE(owner, TESSELLATION_EVALUATION_BIT, plain_tese)});
    }
    if (shaders == Shaders::mesh)
        stages.insert(stages.end(),
                      {MAKE_STAGE(owner, TASK_BIT_EXT, one_task), MAKE_STAGE(owner, MESH_BIT_EXT, cover_mesh)});
    const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, view_mask,
                                                  1, &format};
    const pipeline_desc desc{layout.layout, stages.data(), static_cast<uint32_t>(stages.size()),
                             subpass,       target,        target == &dynamic ? &rendering : nullptr};
    return made = make_graphics_pipeline(owner, &desc);
}

gpum_result Gpu::try_submit(const std::vector<Commands*>& primaries, SubmitOptions options) {
    std::vector<VkCommandBuffer> buffers;
    std::vector<gpum_recorder> recorders;
    for (const Commands* primary : primaries) {
        buffers.push_back(primary->handle);
        recorders.push_back(*primary);
    }
    constexpr VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const uint32_t waits = options.gate != 0 ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo timeline{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits,
                                                 &options.gate};
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO,         &timeline,     waits, &gate_, &stage,
                             static_cast<uint32_t>(buffers.size()), buffers.data()};
    const gpum_vk_submit_desc desc = gpumetrics::vulkan::submit_desc(recorders, options.frame);
    return gpum_vk_queue_submit(session, options.queue != nullptr ? options.queue : wrapper.queue(), 1, &batch,
                                options.fence, &desc);
}

void Gpu::submit(const std::vector<Commands*>& primaries, SubmitOptions options) {
    gpumetrics::check(try_submit(primaries, options));
}

void Gpu::open_gate(uint64_t value) {
    if (value <= std::exchange(gate_value_, value)) return;
    const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, gate_, value};
    CHECK_VK(vkSignalSemaphore(device, &info));
}

Rows Gpu::drain() {
    REQUIRE(session.wait(2min));
    Rows rows;
    rows.take_from(reader);
    return rows;
}

Rows Gpu::run(Commands& commands) {
    submit({&commands.end()}, {.frame = next_frame});
    session.end_frame(next_frame++);
    return drain();
}

void Gpu::check_statistic(const Row& row, const std::string& column, uint64_t expected) const {
    INFO(column << " of " << row.path);
    if (has(GPUM_VK_FEATURE_PIPELINE_STATISTICS)) {
        CHECK(row.value(column) == expected);
    } else {
        CHECK(row.status(column) == "unsupported");
    }
}

void Gpu::check_triangles(const Row& row, uint64_t triangles, const std::string& suffix) const {
    check_statistic(row, vertices + suffix, 3 * triangles);
    INFO("samples of " << row.path);
    CHECK(row.value(samples + suffix) == triangles * target_image.size * target_image.size);
}
