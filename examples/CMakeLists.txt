add_library(example_common STATIC common/headless.c common/resources.c)
gpum_enable_warnings(example_common)
target_include_directories(example_common PUBLIC common)
target_link_libraries(example_common PUBLIC gpumetrics::gpumetrics gpum::vulkan_loader)

add_executable(example_minimal minimal/minimal.c)
gpum_enable_warnings(example_minimal)
gpum_add_shaders(example_minimal vulkan1.1 minimal/triangle.vert minimal/triangle.frag)
target_link_libraries(example_minimal PRIVATE example_common)

add_executable(example_catalog catalog.c)
gpum_enable_warnings(example_catalog)
target_link_libraries(example_catalog PRIVATE gpumetrics::gpumetrics)

add_executable(example_renderer renderer/main.cpp renderer/report.cpp renderer/scene.cpp)
gpum_enable_warnings(example_renderer)
file(GLOB shaders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} renderer/shaders/*.vert renderer/shaders/*.frag renderer/shaders/*.comp)
gpum_add_shaders(example_renderer vulkan1.1 ${shaders})
target_link_libraries(example_renderer PRIVATE example_common Threads::Threads)
