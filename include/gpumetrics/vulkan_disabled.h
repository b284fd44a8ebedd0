/* What GPUM_DISABLE turns the Vulkan calls into. Submits still submit. */
#ifndef GPUMETRICS_VULKAN_DISABLED_H
#define GPUMETRICS_VULKAN_DISABLED_H

#include "vulkan.h"

/* Define these if your program reaches the two functions under other names. */
#ifndef GPUM_VK_QUEUE_SUBMIT
#define GPUM_VK_QUEUE_SUBMIT vkQueueSubmit
#endif
#ifndef GPUM_VK_QUEUE_SUBMIT2
#define GPUM_VK_QUEUE_SUBMIT2 vkQueueSubmit2
#endif

static inline gpum_result gpum_disabled_submit_result(VkResult result) {
    switch (result) {
    case VK_SUCCESS: return GPUM_SUCCESS;
    case VK_ERROR_DEVICE_LOST: return GPUM_ERROR_DEVICE_LOST;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY: return GPUM_ERROR_OUT_OF_MEMORY;
    default: return GPUM_ERROR_FAILED;
    }
}

static inline gpum_result gpum_disabled_requirements(gpum_vk_requirements* requirements) {
    requirements->required = requirements->optional = requirements->missing = requirements->extension_count = 0;
    return GPUM_SUCCESS;
}

#define gpum_vk_queue_submit(session, queue, count, submits, fence, ...)          \
    (0 ? gpum_vk_queue_submit(session, queue, count, submits, fence, __VA_ARGS__) \
       : gpum_disabled_submit_result(GPUM_VK_QUEUE_SUBMIT(queue, count, submits, fence)))
#define gpum_vk_queue_submit2(session, queue, count, submits, fence, ...)          \
    (0 ? gpum_vk_queue_submit2(session, queue, count, submits, fence, __VA_ARGS__) \
       : gpum_disabled_submit_result(GPUM_VK_QUEUE_SUBMIT2(queue, count, submits, fence)))
#define gpum_vk_get_requirements(context, desc, out) \
    (0 ? gpum_vk_get_requirements(context, desc, out) : gpum_disabled_requirements(out))

#define gpum_vk_get_enabled_features(...) GPUM_SKIP(gpum_vk_get_enabled_features(__VA_ARGS__))
#define gpum_vk_session_create(...) GPUM_SKIP(gpum_vk_session_create(__VA_ARGS__))
#define gpum_vk_session_create_source(...) GPUM_REFUSE(gpum_vk_session_create_source(__VA_ARGS__))
#define gpum_vk_queue_set_name(...) GPUM_SKIP(gpum_vk_queue_set_name(__VA_ARGS__))
#define gpum_vk_recorder_begin(...) GPUM_SKIP(gpum_vk_recorder_begin(__VA_ARGS__))
#define gpum_vk_recorder_cut(...) GPUM_SKIP(gpum_vk_recorder_cut(__VA_ARGS__))
#define gpum_vk_recorder_enter_pass(...) GPUM_SKIP(gpum_vk_recorder_enter_pass(__VA_ARGS__))
#define gpum_vk_recorder_leave_pass(...) GPUM_SKIP(gpum_vk_recorder_leave_pass(__VA_ARGS__))
#define gpum_vk_recorder_executed(...) GPUM_SKIP(gpum_vk_recorder_executed(__VA_ARGS__))
#define gpum_vk_submit_prepare(...) GPUM_SKIP(gpum_vk_submit_prepare(__VA_ARGS__))
#define gpum_vk_submit_commit(...) GPUM_SKIP(gpum_vk_submit_commit(__VA_ARGS__))
#define gpum_vk_submit_get_counter_pass(...) GPUM_SKIP(gpum_vk_submit_get_counter_pass(__VA_ARGS__))

#endif
