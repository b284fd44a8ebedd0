gpum_add_guest_module(gpumetrics_vulkan_layer gpumetrics_vulkan_layer
    command_buffer.cpp command_hooks.cpp device.cpp device_features.cpp device_hooks.cpp instance_hooks.cpp submit.cpp)
target_compile_definitions(gpumetrics_vulkan_layer PRIVATE VK_NO_PROTOTYPES)
target_link_libraries(gpumetrics_vulkan_layer PRIVATE gpum_guest gpum::vulkan)

# Each manifest finds the library by a relative path, so that the tree can be moved.
set(manifest VkLayer_GPUMETRICS_capture.json)
set(library_dir ../../../lib)
configure_file(manifest.json.in ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d/${manifest} @ONLY)
file(RELATIVE_PATH library_dir ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/explicit_layer.d ${CMAKE_INSTALL_FULL_LIBDIR})
configure_file(manifest.json.in ${PROJECT_BINARY_DIR}/installed/${manifest} @ONLY)
