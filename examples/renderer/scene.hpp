#pragma once

#include "headless.h"
#include "resources.h"

// What one thread records into.
struct PassContext {
    VkCommandBuffer commands;
    gpum_recorder recorder;
    gpum_scope parent; // Reserved, so that passes on different threads can share it.
    uint64_t frame;
};

// Terrain and cubes, with shadows and bloom. Its passes may be recorded at the same time.
class Scene {
public:
    Scene(const headless_gpu& gpu, resources* owner);

    void record_shadow(const PassContext& pass) const;
    void record_geometry(const PassContext& pass) const;
    void record_bloom(const PassContext& pass) const;
    void record_post(const PassContext& pass) const;

private:
    void bind(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) const;
    void draw_world(const PassContext& pass, bool cubes, bool shadow) const;

    square_image shadow_map_;
    square_image color_;
    square_image depth_;
    square_image bloom_;
    square_image output_;
    render_target shadow_target_;
    render_target geometry_target_;
    render_target post_target_;
    bindings bindings_{};
    VkPipeline shadow_pipeline_ = VK_NULL_HANDLE;
    VkPipeline geometry_pipeline_ = VK_NULL_HANDLE;
    VkPipeline bloom_pipeline_ = VK_NULL_HANDLE;
    VkPipeline post_pipeline_ = VK_NULL_HANDLE;
};
