// Built as libvulkan.so.1, to put the null driver under a program that loads Vulkan itself.
#include "doubles/null_driver.hpp"

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
    return null_driver::get_proc_addr(instance, pName);
}
