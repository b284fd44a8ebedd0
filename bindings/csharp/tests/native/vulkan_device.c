/* Stands in for a Vulkan binding: the device and the commands that the C# tests measure. */
#include <stdint.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#include "shader.h"

#define EXPECT(call) ((call) == VK_SUCCESS ? (void)0 : abort())

typedef struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkDevice device;
    const VkDeviceCreateInfo* device_info;
    VkQueue queue;
} gpu;

static VkPipelineLayout layout;
static VkPipeline pipeline;
static VkCommandPool pool;

void open_instance(gpu* out) {
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    EXPECT(vkCreateInstance(&info, nullptr, &out->instance));
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(out->instance, &count, &out->physical_device) < 0 || count == 0) abort();
    out->get_instance_proc_addr = vkGetInstanceProcAddr;
}

void open_device(gpu* out) {
    static const float priority = 1;
    static const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                                  .pQueuePriorities = &priority};
    static const VkPhysicalDeviceFeatures features = {.pipelineStatisticsQuery = VK_TRUE};
    static const VkPhysicalDeviceVulkan13Features newer = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                           .synchronization2 = VK_TRUE};
    static const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &newer, .queueCreateInfoCount = 1,
                                            .pQueueCreateInfos = &queue, .pEnabledFeatures = &features};
    EXPECT(vkCreateDevice(out->physical_device, &info, nullptr, &out->device));
    out->device_info = &info;
    vkGetDeviceQueue(out->device, 0, 0, &out->queue);

    const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    EXPECT(vkCreateCommandPool(out->device, &pool_info, nullptr, &pool));
    const VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    EXPECT(vkCreatePipelineLayout(out->device, &layout_info, nullptr, &layout));
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof shader,
                                           .pCode = shader};
    VkComputePipelineCreateInfo compute = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    EXPECT(vkCreateShaderModule(out->device, &code, nullptr, &compute.stage.module));
    EXPECT(vkCreateComputePipelines(out->device, VK_NULL_HANDLE, 1, &compute, nullptr, &pipeline));
    vkDestroyShaderModule(out->device, compute.stage.module, nullptr);
}

VkCommandBuffer begin_commands(const gpu* opened, int32_t is_secondary) {
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool,
                                              .level = (VkCommandBufferLevel)is_secondary, .commandBufferCount = 1};
    const VkCommandBufferInheritanceInfo inherited = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                            .pInheritanceInfo = &inherited};
    VkCommandBuffer commands = nullptr;
    EXPECT(vkAllocateCommandBuffers(opened->device, &info, &commands));
    EXPECT(vkBeginCommandBuffer(commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    return commands;
}

/* These two give a VkSubmitInfo or a VkSubmitInfo2 that lasts until the next. */
const void* submit_info(VkCommandBuffer commands) {
    static VkCommandBuffer kept;
    static const VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &kept};
    kept = commands;
    return &info;
}

const void* submit_info2(VkCommandBuffer commands) {
    static VkCommandBufferSubmitInfo kept = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO};
    static const VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                                       .pCommandBufferInfos = &kept};
    kept.commandBuffer = commands;
    return &info;
}

void close_gpu(const gpu* opened) {
    EXPECT(vkDeviceWaitIdle(opened->device));
    vkDestroyPipeline(opened->device, pipeline, nullptr);
    vkDestroyPipelineLayout(opened->device, layout, nullptr);
    vkDestroyCommandPool(opened->device, pool, nullptr);
    vkDestroyDevice(opened->device, nullptr);
    vkDestroyInstance(opened->instance, nullptr);
}
