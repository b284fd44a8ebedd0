// A Vulkan program that knows nothing of gpumetrics, and follows a script under the validation layer.
//
//   [ [1 [s  ]       a primary: reusable, for one submit, or simultaneous
//   { {s  } }}       a secondary, executed once or twice as it ends
//   pass:FLAGS end   c classic, v two views, s secondaries, u suspending, r resuming
//   dN xN mesh       a draw of N triangles, N draws of one, a mesh draw
//   dispatch fill    +NAME -  a label      q+NAME q-  a queue's label
//   stats /stats     samples /samples      its own queries
//   submit submit2   again  the last primary once more      device  to the other device
#include "resources.h"
#include "run/script.hpp"

#include "cover.mesh.h"
#include "load.comp.h"
#include "mark.frag.h"
#include "triangle.vert.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace {

constexpr uint32_t size = 16;
constexpr VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;

// In read-only memory, with the features that the layer wants at the end of the chain.
template <VkBool32 HasQueries>
constexpr VkPhysicalDeviceFeatures2 core_features{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
    nullptr,
    {.occlusionQueryPrecise = HasQueries, .pipelineStatisticsQuery = HasQueries}};
template <VkBool32 HasQueries>
constexpr VkPhysicalDeviceVulkan12Features features_12{
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
    const_cast<VkPhysicalDeviceFeatures2*>(&core_features<HasQueries>)};

VkBool32 print_message(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/, VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                       const VkDebugUtilsMessengerCallbackDataEXT* data, void* /*user*/) {
    std::printf("validation %s\n", data->pMessageIdName);
    std::fprintf(stderr, "%s\n", data->pMessage);
    return VK_FALSE;
}

class Device {
public:
    Device(VkInstance instance, bool has_queries, bool has_meshes) : instance_(instance) {
        uint32_t count = 1;
        vkEnumeratePhysicalDevices(instance, &count, &gpu_);
        void* const rest =
            const_cast<VkPhysicalDeviceVulkan12Features*>(has_queries ? &features_12<1> : &features_12<0>);
        VkPhysicalDeviceMeshShaderFeaturesEXT mesh{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, rest, 0,
                                                   1};
        VkPhysicalDeviceVulkan11Features v11{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                             .pNext = has_meshes ? &mesh : rest,
                                             .multiview = 1};
        const VkPhysicalDeviceVulkan13Features v13{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                   .pNext = &v11,
                                                   .shaderDemoteToHelperInvocation = 1,
                                                   .synchronization2 = 1,
                                                   .dynamicRendering = 1,
                                                   .maintenance4 = 1};
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue{
            .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
        const char* const extension = VK_EXT_MESH_SHADER_EXTENSION_NAME;
        const VkDeviceCreateInfo info{
            VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v13, 0, 1, &queue, 0, nullptr, has_meshes ? 1U : 0U, &extension};
        CHECK_VK(vkCreateDevice(gpu_, &info, nullptr, &device_));
        vkGetDeviceQueue(device_, 0, 0, &queue_);

        owner_ = resources_create(gpu_, device_);
        image_ = make_image(owner_, format,
                            VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                VK_IMAGE_USAGE_TRANSFER_DST_BIT,
                            size, 2);
        storage_ = make_image(owner_, format, VK_IMAGE_USAGE_STORAGE_BIT, size, 1);
        constexpr VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
        const VkDescriptorImageInfo storage{VK_NULL_HANDLE, storage_.view, VK_IMAGE_LAYOUT_GENERAL};
        bindings_ = make_bindings(owner_, &type, &storage, 1);
        compute_ = make_compute_pipeline(owner_, bindings_.layout, MAKE_STAGE(owner_, COMPUTE_BIT, load_comp));
    }

    void follow(std::string_view word) {
        if (word.starts_with('[') || word.starts_with('{')) return begin(word);
        if (word == "]" || word.starts_with('}')) return end(word);
        if (word.starts_with("pass")) return begin_pass(word.substr(4));
        if (word == "end") return end_pass();
        if (word == "dispatch") return dispatch();
        if (word == "fill") return fill();
        if (word == "mesh") return draw(1, 1, true);
        if (word.starts_with('d')) return draw(1, number_after(word, 1));
        if (word.starts_with('x')) return draw(number_after(word, 1), 1);
        if (word.starts_with('+') || word.starts_with("q+") || word.ends_with('-')) return label(word);
        if (word.ends_with("stats") || word.ends_with("samples")) return query(word);
        if (word == "again") return pending_.push_back(last_);
        if (word.starts_with("submit")) return submit(word.ends_with('2'));
        follow_plain_word(word);
    }

    // Reading the picture is one more submit.
    void close() {
        constexpr VkDeviceSize bytes = 2 * size * size * 4;
        const VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes,
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
        const VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, bytes, 0};
        VkBuffer buffer = VK_NULL_HANDLE;
        VkDeviceMemory memory = VK_NULL_HANDLE;
        void* pixels = nullptr;
        CHECK_VK(vkCreateBuffer(device_, &info, nullptr, &buffer));
        CHECK_VK(vkAllocateMemory(device_, &allocation, nullptr, &memory));
        CHECK_VK(vkBindBufferMemory(device_, buffer, memory, 0));
        CHECK_VK(vkMapMemory(device_, memory, 0, bytes, 0, &pixels));
        begin("[1");
        const VkBufferImageCopy region{0, 0, 0, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 2}, {}, {size, size, 1}};
        record_full_barrier(commands());
        vkCmdCopyImageToBuffer(commands(), image_.image, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &region);
        end("]");
        submit(false);
        print_picture({static_cast<const char*>(pixels), bytes});
        vkDestroyBuffer(device_, buffer, nullptr);
        vkFreeMemory(device_, memory, nullptr);
        for (VkQueryPool pool : pools_) {
            uint64_t result = 0;
            CHECK_VK(vkGetQueryPoolResults(device_, pool, 0, 1, sizeof result, &result, sizeof result,
                                           VK_QUERY_RESULT_64_BIT));
            std::printf("query %lu\n", result);
            vkDestroyQueryPool(device_, pool, nullptr);
        }
        resources_destroy(owner_);
        vkDestroyDevice(device_, nullptr);
    }

private:
    [[nodiscard]] VkCommandBuffer commands() const { return recording_.back(); }
    [[nodiscard]] bool has(char flag) const { return pass_ && pass_->contains(flag); }
    [[nodiscard]] uint32_t view_mask() const { return has('v') ? 3 : 0; }

    template <class Function> Function find(const char* name) const {
        return reinterpret_cast<Function>(vkGetInstanceProcAddr(instance_, name));
    }

    const render_target& target() {
        const auto [entry, is_new] =
            targets_.try_emplace({has('c'), view_mask()}, render_target{.size = size, .has_color = 1});
        if (is_new && has('c')) entry->second = make_target(owner_, &image_, nullptr, 1, view_mask());
        return entry->second;
    }

    [[nodiscard]] VkRenderingFlags rendering_flags() const {
        return (has('u') ? VK_RENDERING_SUSPENDING_BIT : 0) | (has('r') ? VK_RENDERING_RESUMING_BIT : 0);
    }

    void begin(std::string_view word) {
        const bool is_secondary = word.starts_with('{');
        const VkCommandBufferInheritanceRenderingInfo rendering{
            VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
            nullptr,
            rendering_flags(),
            view_mask(),
            1,
            &format,
            {},
            {},
            VK_SAMPLE_COUNT_1_BIT};
        const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                       pass_ && !has('c') ? &rendering : nullptr, target().pass};
        VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, &inherited};
        if (word.ends_with('1')) info.flags |= VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
        if (word.ends_with('s')) info.flags |= VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        if (pass_) info.flags |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
        recording_.push_back(make_command_buffer(
            owner_, 0, is_secondary ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY));
        CHECK_VK(vkBeginCommandBuffer(commands(), &info));
        if (std::exchange(has_begun_, true)) return;
        record_first_use(commands(), &image_);
        record_first_use(commands(), &storage_);
        fill();
    }

    void end(std::string_view word) {
        last_ = commands();
        recording_.pop_back();
        CHECK_VK(vkEndCommandBuffer(last_));
        if (word == "]") return pending_.push_back(last_);
        for (size_t i = 0; i < word.size(); ++i) vkCmdExecuteCommands(commands(), 1, &last_);
    }

    void begin_pass(std::string_view flags) {
        pass_ = flags;
        if (!has('r')) record_full_barrier(commands());
        if (has('c'))
            return record_begin_pass(commands(), &target(),
                                     has('s') ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                              : VK_SUBPASS_CONTENTS_INLINE);
        const VkRenderingAttachmentInfo color{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, nullptr, image_.view,
                                              VK_IMAGE_LAYOUT_GENERAL};
        const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                                   nullptr,
                                   rendering_flags() |
                                       (has('s') ? VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT : 0),
                                   {{}, {size, size}},
                                   1,
                                   view_mask(),
                                   1,
                                   &color};
        vkCmdBeginRendering(commands(), &info);
    }

    void end_pass() {
        has('c') ? vkCmdEndRenderPass(commands()) : vkCmdEndRendering(commands());
        pass_.reset();
    }

    void draw(uint32_t draws, uint32_t triangles, bool is_mesh = false) {
        VkPipeline& pipeline = pipelines_[{&target(), is_mesh}];
        if (pipeline == VK_NULL_HANDLE) {
            const std::array stages{MAKE_STAGE(owner_, FRAGMENT_BIT, mark_frag),
                                    is_mesh ? MAKE_STAGE(owner_, MESH_BIT_EXT, cover_mesh)
                                            : MAKE_STAGE(owner_, VERTEX_BIT, triangle_vert)};
            const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr,
                                                          view_mask(), 1, &format};
            const pipeline_desc desc{bindings_.layout, stages.data(), 2, 0, &target(), has('c') ? nullptr : &rendering};
            pipeline = make_graphics_pipeline(owner_, &desc);
        }
        vkCmdBindPipeline(commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vkCmdPushConstants(commands(), bindings_.layout, VK_SHADER_STAGE_ALL, 0, sizeof draws_, &++draws_);
        if (is_mesh) return find<PFN_vkCmdDrawMeshTasksEXT>("vkCmdDrawMeshTasksEXT")(commands(), 1, 1, 1);
        for (uint32_t i = 0; i < draws; ++i) vkCmdDraw(commands(), 3 * triangles, 1, 0, 0);
    }

    void dispatch() {
        const uint32_t load = 0;
        record_full_barrier(commands());
        vkCmdBindPipeline(commands(), VK_PIPELINE_BIND_POINT_COMPUTE, compute_);
        vkCmdBindDescriptorSets(commands(), VK_PIPELINE_BIND_POINT_COMPUTE, bindings_.layout, 0, 1, &bindings_.set, 0,
                                nullptr);
        vkCmdPushConstants(commands(), bindings_.layout, VK_SHADER_STAGE_ALL, 0, sizeof load, &load);
        vkCmdDispatch(commands(), 2, 2, 1);
    }

    void fill() {
        const VkClearColorValue black{};
        const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 2};
        record_full_barrier(commands());
        vkCmdClearColorImage(commands(), image_.image, VK_IMAGE_LAYOUT_GENERAL, &black, 1, &all);
    }

    void label(std::string_view word) {
        const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr,
                                         word.data() + word.find('+') + 1};
        if (word == "-") return find<PFN_vkCmdEndDebugUtilsLabelEXT>("vkCmdEndDebugUtilsLabelEXT")(commands());
        if (word == "q-") return find<PFN_vkQueueEndDebugUtilsLabelEXT>("vkQueueEndDebugUtilsLabelEXT")(queue_);
        if (word.starts_with('q'))
            return find<PFN_vkQueueBeginDebugUtilsLabelEXT>("vkQueueBeginDebugUtilsLabelEXT")(queue_, &label);
        find<PFN_vkCmdBeginDebugUtilsLabelEXT>("vkCmdBeginDebugUtilsLabelEXT")(commands(), &label);
    }

    // One that will begin inside a pass is reset before it, by "?stats" or "?samples".
    void query(std::string_view word) {
        const bool is_occlusion = word.ends_with("samples");
        VkQueryPool& pool = is_occlusion ? occlusion_ : statistics_;
        if (word.starts_with('/')) return vkCmdEndQuery(commands(), pool, 0);
        if (!pass_) {
            const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                             nullptr,
                                             0,
                                             is_occlusion ? VK_QUERY_TYPE_OCCLUSION : VK_QUERY_TYPE_PIPELINE_STATISTICS,
                                             1,
                                             VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT};
            CHECK_VK(vkCreateQueryPool(device_, &info, nullptr, &pool));
            pools_.push_back(pool);
            vkCmdResetQueryPool(commands(), pool, 0, 1);
        }
        if (!word.starts_with('?'))
            vkCmdBeginQuery(commands(), pool, 0, is_occlusion ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    }

    void submit(bool is_second_form) {
        const auto count = static_cast<uint32_t>(pending_.size());
        std::vector<VkCommandBufferSubmitInfo> infos;
        for (VkCommandBuffer buffer : pending_)
            infos.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, buffer});
        const VkSubmitInfo batch{
            .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count, .pCommandBuffers = pending_.data()};
        const VkSubmitInfo2 batch2{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                                   .commandBufferInfoCount = count,
                                   .pCommandBufferInfos = infos.data()};
        VkFence fence = make_fence(owner_, 0);
        CHECK_VK(is_second_form ? vkQueueSubmit2(queue_, 1, &batch2, fence) : vkQueueSubmit(queue_, 1, &batch, fence));
        CHECK_VK(vkWaitForFences(device_, 1, &fence, VK_TRUE, UINT64_MAX));
        pending_.clear();
    }

    VkInstance instance_;
    VkPhysicalDevice gpu_ = nullptr;
    VkDevice device_ = nullptr;
    VkQueue queue_ = nullptr;
    resources* owner_ = nullptr;
    square_image image_{};
    square_image storage_{};
    bindings bindings_{};
    VkPipeline compute_ = VK_NULL_HANDLE;
    std::map<std::pair<bool, uint32_t>, render_target> targets_;
    std::map<std::pair<const render_target*, bool>, VkPipeline> pipelines_;
    std::vector<VkQueryPool> pools_;
    VkQueryPool statistics_ = VK_NULL_HANDLE;
    VkQueryPool occlusion_ = VK_NULL_HANDLE;
    std::vector<VkCommandBuffer> recording_;
    std::vector<VkCommandBuffer> pending_;
    VkCommandBuffer last_ = nullptr;
    std::optional<std::string> pass_;
    uint32_t draws_ = 0;
    bool has_begun_ = false;
};

} // namespace

int main(int argc, char** argv) {
    const std::vector<std::string_view> script(argv + 1, argv + argc);
    const auto says = [&](std::string_view word) { return std::ranges::contains(script, word); };
    const VkDebugUtilsMessengerCreateInfoEXT messages{VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                      nullptr,
                                                      0,
                                                      VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                          VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                      VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                      print_message};
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const char* const layer = "VK_LAYER_KHRONOS_validation";
    const char* const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    const VkInstanceCreateInfo info{
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, &messages, 0, &application, 1, &layer, 1, &extension};
    VkInstance instance = nullptr;
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    CHECK_VK(vkCreateInstance(&info, nullptr, &instance));
    CHECK_VK(reinterpret_cast<PFN_vkCreateDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkCreateDebugUtilsMessengerEXT"))(instance, &messages, nullptr, &messenger));

    std::vector<Device> devices;
    devices.reserve(2);
    for (size_t i = 0; i < (says("device") ? 2 : 1); ++i)
        devices.emplace_back(instance, says("stats") || says("samples"), says("mesh"));
    size_t current = 0;
    for (const std::string_view word : script) word == "device" ? void(current ^= 1U) : devices[current].follow(word);
    for (Device& device : devices) device.close();
    reinterpret_cast<PFN_vkDestroyDebugUtilsMessengerEXT>(
        vkGetInstanceProcAddr(instance, "vkDestroyDebugUtilsMessengerEXT"))(instance, messenger, nullptr);
    vkDestroyInstance(instance, nullptr);
}
