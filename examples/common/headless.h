/* A Vulkan device with no window, and with what gpumetrics asks for enabled. Any failure ends the program. */
#ifndef EXAMPLES_HEADLESS_H
#define EXAMPLES_HEADLESS_H

#include "print.h"

#include <gpumetrics/vulkan.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct headless_gpu {
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    VkQueue queue; /* Graphics and compute. */
    uint32_t queue_family;
    gpum_vk_features features;
} headless_gpu;

/* Takes a real GPU if there is one, else a software one. */
headless_gpu headless_open(gpum_context context, const char* metrics);
void headless_close(const headless_gpu* gpu);

#ifdef __cplusplus
}
#endif

#endif
