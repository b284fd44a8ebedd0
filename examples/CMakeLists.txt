add_library(example_print STATIC common/print.c)
gpum_enable_warnings(example_print)
target_include_directories(example_print PUBLIC common)
target_link_libraries(example_print PUBLIC gpumetrics::gpumetrics)

add_library(example_common STATIC common/headless.c common/resources.c)
gpum_enable_warnings(example_common)
target_link_libraries(example_common PUBLIC example_print gpum::vulkan_loader)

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

add_executable(example_own_source own_source.c)
gpum_enable_warnings(example_own_source)
target_compile_definitions(example_own_source PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(example_own_source PRIVATE example_print)

add_executable(example_sampler sampler.c)
gpum_enable_warnings(example_sampler)
target_link_libraries(example_sampler PRIVATE example_print)

add_executable(example_timeline timeline.c)
gpum_enable_warnings(example_timeline)
target_link_libraries(example_timeline PRIVATE example_print)

add_library(example_cuda_common STATIC common/cuda_driver.c)
gpum_enable_warnings(example_cuda_common)
target_link_libraries(example_cuda_common PUBLIC example_print ${CMAKE_DL_LIBS})

add_executable(example_cuda cuda.c)
gpum_enable_warnings(example_cuda)
target_link_libraries(example_cuda PRIVATE example_cuda_common)

# The library itself needs no GL to build.
find_package(OpenGL QUIET COMPONENTS OpenGL EGL)
if(TARGET OpenGL::EGL AND TARGET OpenGL::OpenGL)
    add_library(example_gl_common STATIC common/headless_gl.c)
    gpum_enable_warnings(example_gl_common)
    target_link_libraries(example_gl_common PUBLIC example_print OpenGL::EGL OpenGL::OpenGL)

    add_executable(example_opengl opengl.c)
    gpum_enable_warnings(example_opengl)
    target_link_libraries(example_opengl PRIVATE example_gl_common)
endif()

find_package(PkgConfig QUIET)
if(PkgConfig_FOUND AND TARGET example_gl_common AND NOT GPUM_SANITIZE)
    pkg_check_modules(gpum_imgui QUIET IMPORTED_TARGET imgui stb)
endif()
if(TARGET PkgConfig::gpum_imgui)
    add_executable(example_overlay overlay/main.cpp overlay/overlay.cpp overlay/painter.cpp)
    gpum_enable_warnings(example_overlay)
    target_link_libraries(example_overlay PRIVATE example_gl_common PkgConfig::gpum_imgui)
endif()

# Nor Level Zero.
find_library(GPUM_ZE_LOADER ze_loader)
find_path(GPUM_ZE_HEADERS level_zero/ze_api.h)
if(GPUM_ZE_LOADER AND GPUM_ZE_HEADERS)
    add_library(example_ze_common STATIC common/level_zero_device.c)
    gpum_enable_warnings(example_ze_common)
    target_include_directories(example_ze_common SYSTEM PUBLIC ${GPUM_ZE_HEADERS})
    target_link_libraries(example_ze_common PUBLIC example_print ${GPUM_ZE_LOADER})

    add_executable(example_level_zero level_zero.c)
    gpum_enable_warnings(example_level_zero)
    target_link_libraries(example_level_zero PRIVATE example_ze_common)
endif()
