#include "scene.hpp"

#include <gpumetrics/vulkan.hpp>

#include <array>

#include "bloom.comp.h"
#include "lit.frag.h"
#include "screen.vert.h"
#include "tonemap.frag.h"
#include "world.vert.h"

using gpumetrics::Scope;

namespace {

constexpr uint32_t size = 512;
constexpr uint32_t terrain_vertices = 64 * 64 * 6;
constexpr uint32_t cube_count = 16 * 16;

constexpr VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
constexpr VkImageUsageFlags color_usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | sampled;
constexpr VkImageUsageFlags depth_usage = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | sampled;

struct Draw {
    float time;
    uint32_t is_cubes;
    uint32_t is_shadow;
};

VkSampler make_sampler(VkDevice device, resources* owner) {
    const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    VkSampler sampler = VK_NULL_HANDLE;
    CHECK_VK(vkCreateSampler(device, &info, nullptr, &sampler));
    resources_adopt(owner, VK_OBJECT_TYPE_SAMPLER, reinterpret_cast<uint64_t>(sampler));
    return sampler;
}

} // namespace

Scene::Scene(const headless_gpu& gpu, resources* owner)
    : shadow_map_(make_image(owner, VK_FORMAT_D16_UNORM, depth_usage, 2 * size, 1)),
      color_(make_image(owner, VK_FORMAT_R16G16B16A16_SFLOAT, color_usage, size, 1)),
      depth_(make_image(owner, VK_FORMAT_D16_UNORM, depth_usage, size, 1)),
      bloom_(make_image(owner, VK_FORMAT_R16G16B16A16_SFLOAT, VK_IMAGE_USAGE_STORAGE_BIT | sampled, size / 4, 1)),
      output_(make_image(owner, VK_FORMAT_R8G8B8A8_UNORM, color_usage, size, 1)),
      shadow_target_(make_target(owner, nullptr, &shadow_map_, 1, 0)),
      geometry_target_(make_target(owner, &color_, &depth_, 1, 0)),
      post_target_(make_target(owner, &output_, nullptr, 1, 0)) {
    VkSampler sampler = make_sampler(gpu.device, owner);
    constexpr VkDescriptorType texture = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    constexpr std::array types{texture, texture, texture, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    const auto use = [&](const square_image& image) {
        return VkDescriptorImageInfo{sampler, image.view, VK_IMAGE_LAYOUT_GENERAL};
    };
    const std::array images{use(shadow_map_), use(color_), use(bloom_), use(bloom_)};
    bindings_ = make_bindings(owner, types.data(), images.data(), images.size());

    const std::array world{MAKE_STAGE(owner, VERTEX_BIT, world_vert), MAKE_STAGE(owner, FRAGMENT_BIT, lit_frag)};
    const std::array post{MAKE_STAGE(owner, VERTEX_BIT, screen_vert), MAKE_STAGE(owner, FRAGMENT_BIT, tonemap_frag)};
    const auto pipeline = [&](const auto& stages, uint32_t stage_count, const render_target& target) {
        const pipeline_desc desc{
            .layout = bindings_.layout, .stages = stages.data(), .stage_count = stage_count, .target = &target};
        return make_graphics_pipeline(owner, &desc);
    };
    shadow_pipeline_ = pipeline(world, 1, shadow_target_);
    geometry_pipeline_ = pipeline(world, 2, geometry_target_);
    post_pipeline_ = pipeline(post, 2, post_target_);
    bloom_pipeline_ = make_compute_pipeline(owner, bindings_.layout, MAKE_STAGE(owner, COMPUTE_BIT, bloom_comp));
}

void Scene::bind(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) const {
    vkCmdBindPipeline(commands, point, pipeline);
    vkCmdBindDescriptorSets(commands, point, bindings_.layout, 0, 1, &bindings_.set, 0, nullptr);
}

void Scene::draw_world(const PassContext& pass, bool cubes, bool shadow) const {
    const Draw draw{static_cast<float>(pass.frame) / 60, cubes ? 1U : 0U, shadow ? 1U : 0U};
    vkCmdPushConstants(pass.commands, bindings_.layout, VK_SHADER_STAGE_ALL, 0, sizeof draw, &draw);
    vkCmdDraw(pass.commands, cubes ? 36 : terrain_vertices, cubes ? cube_count : 1, 0, 0);
}

// A scope around a whole render pass needs no declaration.
void Scene::record_shadow(const PassContext& pass) const {
    if (pass.frame == 0) {
        for (const square_image* image : {&shadow_map_, &color_, &depth_, &bloom_, &output_})
            record_first_use(pass.commands, image);
    }
    const Scope scope(pass.recorder, {.name = "shadow", .parent = pass.parent});
    record_begin_pass(pass.commands, &shadow_target_, VK_SUBPASS_CONTENTS_INLINE);
    bind(pass.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, shadow_pipeline_);
    draw_world(pass, false, true);
    draw_world(pass, true, true);
    vkCmdEndRenderPass(pass.commands);
}

// Scopes inside a render pass need it declared.
void Scene::record_geometry(const PassContext& pass) const {
    const Scope scope(pass.recorder, {.name = "geometry", .parent = pass.parent});
    gpumetrics::vulkan::enter_pass(
        pass.recorder, [&] { record_begin_pass(pass.commands, &geometry_target_, VK_SUBPASS_CONTENTS_INLINE); });
    bind(pass.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, geometry_pipeline_);
    for (const bool cubes : {true, false}) {
        const Scope part(pass.recorder, cubes ? "cubes" : "terrain");
        draw_world(pass, cubes, false);
    }
    gpumetrics::vulkan::leave_pass(pass.recorder, [&] { vkCmdEndRenderPass(pass.commands); });
}

void Scene::record_bloom(const PassContext& pass) const {
    const Scope scope(pass.recorder, "compute bloom");
    bind(pass.commands, VK_PIPELINE_BIND_POINT_COMPUTE, bloom_pipeline_);
    vkCmdDispatch(pass.commands, bloom_.size / 8, bloom_.size / 8, 1);
}

void Scene::record_post(const PassContext& pass) const {
    const Scope scope(pass.recorder, "post");
    record_begin_pass(pass.commands, &post_target_, VK_SUBPASS_CONTENTS_INLINE);
    bind(pass.commands, VK_PIPELINE_BIND_POINT_GRAPHICS, post_pipeline_);
    vkCmdDraw(pass.commands, 3, 1, 0, 0);
    vkCmdEndRenderPass(pass.commands);
}
