/* The Vulkan source. The library reaches Vulkan only through the function that you give it. */
#ifndef GPUMETRICS_VULKAN_H
#define GPUMETRICS_VULKAN_H

#include "gpumetrics.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Before the device exists ---- */

/* A bit mask of what a VkDevice has enabled. */
typedef uint32_t gpum_vk_features;
enum {
    GPUM_VK_FEATURE_PIPELINE_STATISTICS = 1,      /* pipelineStatisticsQuery */
    GPUM_VK_FEATURE_PRECISE_OCCLUSION = 2,        /* occlusionQueryPrecise */
    GPUM_VK_FEATURE_HOST_QUERY_RESET = 4,         /* hostQueryReset */
    GPUM_VK_FEATURE_CALIBRATED_TIMESTAMPS = 8,    /* VK_KHR_calibrated_timestamps or VK_EXT_calibrated_timestamps */
    GPUM_VK_FEATURE_GEOMETRY_SHADER = 16,         /* geometryShader */
    GPUM_VK_FEATURE_TESSELLATION_SHADER = 32,     /* tessellationShader */
    GPUM_VK_FEATURE_MESH_SHADER_QUERIES = 64,     /* meshShaderQueries */
    GPUM_VK_FEATURE_DEVICE_GROUP = 128,           /* More than one physical device, which is unsupported. */
    GPUM_VK_FEATURE_COUNTERS = 256,               /* performanceCounterQueryPools, of VK_KHR_performance_query */
    GPUM_VK_FEATURE_MULTIPLE_COUNTER_POOLS = 512, /* performanceCounterMultipleQueryPools */
    GPUM_VK_FEATURE_INTEL_REPORTS = 1024          /* VK_INTEL_performance_query, for the "intel.md" source */
};

typedef struct gpum_vk_requirements_desc {
    uint32_t struct_size;
    uint32_t api_version; /* The instance's VkApplicationInfo::apiVersion. Default: 1.0. */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    const char* metrics; /* A selection. Default: "gpu.duration". */
} gpum_vk_requirements_desc;

typedef struct gpum_vk_requirements {
    uint32_t struct_size;
    gpum_vk_features required; /* The selection needs these, and the GPU has them. */
    gpum_vk_features optional; /* The GPU has these, and they give exact start times or cheaper submits. */
    gpum_vk_features missing;  /* Named metrics need these, but the GPU lacks them: they will be unsupported. */
    uint32_t extension_count;
    uint32_t reserved;
    const char* extensions[16]; /* Device extensions for `required` and `optional`. The strings are static. */
} gpum_vk_requirements;

/* Says what to enable in vkCreateDevice for a selection. A pattern asks for no shader stage: it counts the stages that
 * you enable anyway. Threads: any. */
GPUM_API gpum_result gpum_vk_get_requirements(gpum_context context, const gpum_vk_requirements_desc* desc,
                                              gpum_vk_requirements* out_requirements);

/* Reads `enabled_features` for a session from what you gave vkCreateDevice. Threads: any. */
GPUM_API gpum_result gpum_vk_get_enabled_features(const VkDeviceCreateInfo* create_info,
                                                  gpum_vk_features* out_features);

/* ---- Sessions ---- */

typedef struct gpum_vk_session_desc {
    uint32_t struct_size;
    gpum_vk_features enabled_features; /* The session uses nothing else. */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    PFN_vkGetDeviceProcAddr get_device_proc_addr; /* Default: found through get_instance_proc_addr. */
    const VkAllocationCallbacks* allocator;       /* Copied, and used for every Vulkan object. */
    const char* metrics;                          /* A selection. Default: "gpu.duration". */
    /* Scopes recorded and not yet finished; recorders take them in blocks of 64. More are dropped and counted.
     * Default: 1,048,576. At most 8,388,608. */
    uint32_t max_scopes;
    gpum_pass_mode pass_mode;
} gpum_vk_session_desc;

/* Creates a session, which you destroy before the device. Once a selection has `vulkan.counters` or `intel.md`
 * metrics, the session holds the GPU's counters until then; GPUM_ERROR_BUSY if they cannot be had. Threads: any. */
GPUM_API gpum_result gpum_vk_session_create(gpum_context context, const gpum_vk_session_desc* desc,
                                            gpum_session* out_session);

/* Creates a source, which you destroy, that lists what the session can measure on one queue family, and why not the
 * rest. Plan with it only while the instance lives. Threads: any. */
GPUM_API gpum_result gpum_vk_session_create_source(gpum_session session, uint32_t queue_family,
                                                   gpum_source* out_source);

/* Names a queue for batches, and lets submits check their recorders' family. Optional. Threads: any. */
GPUM_API gpum_result gpum_vk_queue_set_name(gpum_session session, VkQueue queue, uint32_t queue_family,
                                            const char* name);

/* ---- Recording ---- */

enum {
    /* Collect counts as well as times. You promise to set the next three flags where they apply, and to declare each
     * vkCmdExecuteCommands. */
    GPUM_VK_RECORDER_COUNT = 1,
    GPUM_VK_RECORDER_MESH_DRAWS = 2,     /* It draws mesh tasks, which forbids the vertex-pipeline counts. */
    GPUM_VK_RECORDER_OWN_STATISTICS = 4, /* Your own pipeline-statistics queries may be active in it. */
    GPUM_VK_RECORDER_OWN_OCCLUSION = 8,  /* Your own occlusion queries may be active in it. */
    GPUM_VK_RECORDER_REUSABLE = 16,      /* Submitted any number of times, one queue at a time. You release it. */
    GPUM_VK_RECORDER_SECONDARY = 32,
    GPUM_VK_RECORDER_CONTINUES_PASS = 64, /* A secondary that lies inside a render pass. */
    GPUM_VK_RECORDER_RESUMES_PASS = 128,  /* It begins while another command buffer's pass is suspended. */
    GPUM_VK_RECORDER_NO_QUERIES = 256,    /* It may hold none, as if protected. Its values are unsupported. */
    /* It spans its whole command buffer and executes no secondaries, as some drivers' counters need. */
    GPUM_VK_RECORDER_WHOLE_BUFFER = 512,
    GPUM_VK_RECORDER_DECLARES_PASSES = 1024 /* Every one, which makes some drivers' timestamps cheaper. */
};

typedef struct gpum_vk_recorder_desc {
    uint32_t struct_size;
    uint32_t flags;
    uint32_t queue_family; /* The command pool's. */
    uint32_t view_mask;    /* Of the pass that a secondary continues. */
} gpum_vk_recorder_desc;

/* Begins a recorder, straight after vkBeginCommandBuffer. A null `desc` means a primary of family 0, with times only.
 * Unless it is reusable, a submit (for a secondary, gpum_vk_recorder_executed) uses it up. Threads: any. */
GPUM_API gpum_result gpum_vk_recorder_begin(gpum_session session, VkCommandBuffer command_buffer,
                                            const gpum_vk_recorder_desc* desc, gpum_recorder* out_recorder);

/* Scopes lie outside render passes unless the pass is declared. A pass that suspends or resumes is always declared.
 * A declaration brackets one command:
 *
 *     gpum_vk_recorder_cut;  vkCmdBeginRendering, vkCmdBeginRenderPass, vkCmdNextSubpass;  gpum_vk_recorder_enter_pass
 *     gpum_vk_recorder_cut;  vkCmdEndRendering, vkCmdEndRenderPass;                        gpum_vk_recorder_leave_pass
 *     gpum_vk_recorder_cut;  vkCmdExecuteCommands;                                         gpum_vk_recorder_executed
 *
 * The cut ends the library's active queries. A recorder that does not count needs none. */

enum {
    GPUM_VK_PASS_SECONDARIES = 1, /* The subpass holds secondary command buffers only. */
    GPUM_VK_PASS_SUSPENDING = 2   /* VK_RENDERING_SUSPENDING_BIT */
};

/* Threads: the recorder's. */
GPUM_API gpum_result gpum_vk_recorder_cut(gpum_recorder recorder);
GPUM_API gpum_result gpum_vk_recorder_enter_pass(gpum_recorder recorder, uint32_t view_mask, uint32_t flags);
GPUM_API gpum_result gpum_vk_recorder_leave_pass(gpum_recorder recorder);

/* The secondaries' scopes become children of the innermost open scope. Give one entry per command buffer: a zeroed
 * handle for one that has no recorder, which makes the open scopes' counts partial. Threads: the recorder's. */
GPUM_API gpum_result gpum_vk_recorder_executed(gpum_recorder recorder, const gpum_recorder* secondaries,
                                               uint32_t secondary_count);

/* ---- Submitting ---- */

typedef struct gpum_vk_submit_desc {
    uint32_t struct_size;
    uint32_t recorder_count;
    const gpum_recorder* recorders; /* Of every primary in the submit that has one, in order. */
    uint64_t frame;                 /* Default: the frame after the last that was ended. */
    /* For a scope that is known only at the submit, such as a label that spans command buffers: in this submit, each
     * of `parts`, a hidden scope of one of `recorders`, is a part of the reserved scope at the same index of `wholes`.
     * That must descend from the whole of any part that encloses it. */
    const gpum_scope* parts;
    const gpum_scope* wholes;
    uint32_t part_count;
    uint32_t reserved;
} gpum_vk_submit_desc;

/* A submit between gpum_vk_submit_prepare and gpum_vk_submit_commit. */
typedef struct gpum_vk_submit {
    uint64_t id;
} gpum_vk_submit;

/* vkQueueSubmit and vkQueueSubmit2, with the library's own batches before and after yours. After any error but
 * GPUM_ERROR_DEVICE_LOST, nothing was submitted and the recorders are unchanged. It refuses with
 * GPUM_ERROR_BUSY while 4,096 submits have not finished. Threads: whichever may use `queue`. */
GPUM_API gpum_result gpum_vk_queue_submit(gpum_session session, VkQueue queue, uint32_t submit_count,
                                          const VkSubmitInfo* submits, VkFence fence, const gpum_vk_submit_desc* desc);
GPUM_API gpum_result gpum_vk_queue_submit2(gpum_session session, VkQueue queue, uint32_t submit_count,
                                           const VkSubmitInfo2* submits, VkFence fence,
                                           const gpum_vk_submit_desc* desc);

/* For an engine that keeps its own submit: prepare, submit the recorders' command buffers, then commit with that
 * call's VkResult. A failed submit gets no rows, and is no error here unless the device was lost. Commit uses the
 * handle up. Both may submit to `queue`. Threads: whichever may use `queue`. */
GPUM_API gpum_result gpum_vk_submit_prepare(gpum_session session, VkQueue queue, const gpum_vk_submit_desc* desc,
                                            gpum_vk_submit* out_submit);
GPUM_API gpum_result gpum_vk_submit_commit(gpum_vk_submit submit, int32_t vk_result);

/* With GPUM_PASSES_RESUBMIT: the counterPassIndex to chain to each batch of your own submit, in a
 * VkPerformanceQuerySubmitInfoKHR. GPUM_NO_INDEX if none is needed. Threads: whichever may use the queue. */
GPUM_API gpum_result gpum_vk_submit_get_counter_pass(gpum_vk_submit submit, uint32_t* out_index);

#ifdef __cplusplus
}
#endif

#ifdef GPUM_DISABLE
#include "vulkan_disabled.h"
#endif

#endif
