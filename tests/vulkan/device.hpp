#pragma once

#include <gpumetrics/vulkan.hpp>

#include <mutex>
#include <string>

// The driver named by GPUM_TEST_DRIVER, under the validation layer with synchronization validation. The test fails if
// the layer has said anything by the time that the device and the instance are gone.
class TestDevice {
public:
    explicit TestDevice(gpum_vk_features withheld, bool validates = true);
    ~TestDevice();
    TestDevice(const TestDevice&) = delete;
    TestDevice& operator=(const TestDevice&) = delete;

    // For a test that is invalid on purpose.
    std::vector<std::string> take_messages();

    [[nodiscard]] bool has(gpum_vk_features feature) const { return (features & feature) == feature; }

    VkInstance instance = nullptr;
    VkPhysicalDevice physical_device = nullptr;
    VkDevice device = nullptr;
    VkQueue queue = nullptr;
    gpum_vk_features features = 0;

private:
    void create_instance(bool validates);
    void create_device(gpum_vk_features withheld);
    static VkBool32 on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                               const VkDebugUtilsMessengerCallbackDataEXT* data, void* self);

    VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
    std::mutex mutex_;
    std::vector<std::string> messages_;
};

// "lavapipe" for the system's, "lavapipe-current", "swiftshader", "intel" or "intel-current-layer".
std::string driver_under_test();
