find_package(Catch2 QUIET)
if(NOT Catch2_FOUND)
    FetchContent_Declare(Catch2 GIT_REPOSITORY https://github.com/catchorg/Catch2.git GIT_TAG v3.16.0 GIT_SHALLOW ON)
    FetchContent_MakeAvailable(Catch2)
    set(Catch2_VERSION_MAJOR 3)
endif()

# Test code is not what is being timed, and compiles much faster unoptimized and without UBSan.
add_compile_options(-O0 -fno-sanitize=undefined)

add_library(test_support STATIC support/catch.cpp support/events.cpp support/rows.cpp)
gpum_enable_warnings(test_support)
target_include_directories(test_support PUBLIC .)
if(GPUM_SANITIZE)
    target_compile_definitions(test_support PUBLIC GPUM_SANITIZED)
endif()
target_precompile_headers(test_support PRIVATE
    <algorithm> <filesystem> <fstream> <functional> <map> <mutex> <set> <thread> support/catch.hpp)
set_source_files_properties(support/catch.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(test_support PUBLIC gpumetrics::gpumetrics gpum::vulkan Threads::Threads
    $<IF:$<VERSION_LESS:${Catch2_VERSION_MAJOR},3>,Catch2::Catch2,Catch2::Catch2WithMain>)

# For a target that links test_support.
function(gpum_use_test_settings target)
    gpum_enable_warnings(${target})
    gpum_compile_together(${target})
    if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(${target} REUSE_FROM test_support)
    endif()
endfunction()

function(gpum_add_test_program name)
    add_executable(${name} ${ARGN})
    gpum_use_test_settings(${name})
    target_link_libraries(${name} PRIVATE test_support)
endfunction()

include(drivers.cmake)
add_subdirectory(i915)

file(GLOB vulkan_sources CONFIGURE_DEPENDS vulkan/*.cpp)
gpum_add_test_program(vulkan_test ${vulkan_sources} doubles/driver_wrapper.cpp doubles/host_clock.cpp doubles/query_checker.cpp)
file(GLOB shaders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} vulkan/shaders/*)
gpum_add_shaders(vulkan_test vulkan1.2 ${shaders} ../examples/minimal/triangle.vert)
target_link_libraries(vulkan_test PRIVATE example_common)
foreach(driver ${gpum_test_drivers})
    gpum_add_driver_test(vulkan ${driver} vulkan_test)
endforeach()

if(NOT TARGET example_gl_common)
    message(FATAL_ERROR "The tests need EGL and OpenGL (libegl-dev, libgl-dev and libopengl-dev on Debian and Ubuntu)")
endif()
add_library(test_gl STATIC doubles/gl_wrapper.cpp opengl/gl.cpp)
gpum_use_test_settings(test_gl)
target_link_libraries(test_gl PUBLIC test_support example_gl_common)

file(GLOB opengl_sources CONFIGURE_DEPENDS opengl/*_test.cpp)
gpum_add_test_program(opengl_test ${opengl_sources})
target_link_libraries(opengl_test PRIVATE test_gl)
foreach(driver ${gpum_test_gl_drivers})
    gpum_add_driver_test(opengl ${driver} opengl_test)
endforeach()

add_library(test_triangles STATIC counters/triangles.cpp vulkan/device.cpp)
gpum_use_test_settings(test_triangles)
gpum_add_shaders(test_triangles vulkan1.1 ../examples/minimal/triangle.vert ../examples/minimal/triangle.frag)
target_link_libraries(test_triangles PUBLIC test_support example_common)

file(GLOB counters_sources CONFIGURE_DEPENDS counters/*_test.cpp)
gpum_add_test_program(counters_test ${counters_sources})
target_link_libraries(counters_test PRIVATE simulated_i915 intel_gpu test_gl test_triangles)
add_dependencies(counters_test md_double)
gpum_add_driver_test(counters intel counters_test)
if(GPUM_TEST_TOOLS)
    gpum_add_driver_test(counters intel-current-layer counters_test --filenames-as-tags "[#anv_test],[anv]")
endif()

add_library(test_cli STATIC cli/run.cpp cli/server.cpp)
gpum_use_test_settings(test_cli)
target_link_libraries(test_cli PUBLIC test_support gpum::json)
target_compile_definitions(test_cli PUBLIC GPUM_CLI_FILE="$<TARGET_FILE:gpumetrics_cli>")
add_dependencies(test_cli gpumetrics_cli)

add_library(test_plugin MODULE core/plugin.c)
target_link_libraries(test_plugin PRIVATE gpumetrics::gpumetrics)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/broken_loader/libvulkan.so.1 "Not a library")

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
gpum_add_test_program(core_test ${core_sources} cli/cli_test.cpp cli/plan_test.cpp doubles/engine.cpp)
target_link_libraries(core_test PRIVATE null_driver test_cli ${CMAKE_DL_LIBS})
add_dependencies(core_test null_loader simulated_i915 test_plugin)
target_compile_definitions(core_test PRIVATE
    GPUM_BROKEN_LOADER_DIR="${CMAKE_CURRENT_BINARY_DIR}/broken_loader"
    GPUM_EXPORTS_FILE="${PROJECT_SOURCE_DIR}/src/capi/exports.txt"
    GPUM_I915_FILE="$<TARGET_FILE:simulated_i915>"
    GPUM_INTEL_DRIVER="${system_intel}"
    GPUM_RADEON_DRIVER="${system_radeon}"
    GPUM_LIBRARY_FILE="$<TARGET_FILE:gpumetrics>"
    GPUM_NULL_LOADER_DIR="$<TARGET_FILE_DIR:null_loader>"
    GPUM_PLUGIN_FILE="$<TARGET_FILE:test_plugin>")
if(GPUM_SANITIZE STREQUAL "thread")
    set(core_filter "~[one-thread]")
endif()
gpum_add_driver_test(core lavapipe core_test ${core_filter})

file(GLOB sampler_sources CONFIGURE_DEPENDS sampler/*.cpp)
gpum_add_test_program(sampler_test ${sampler_sources} doubles/host_clock.cpp doubles/kernel_files.cpp)
target_link_libraries(sampler_test PRIVATE test_cli)
gpum_add_driver_test(sampler fixtures sampler_test)

add_subdirectory(timeline)
add_subdirectory(run)
add_subdirectory(analysis)
add_subdirectory(intel)
add_subdirectory(powervr)

gpum_add_test_program(hardware_test hardware/sensors_test.cpp)
target_link_libraries(hardware_test PRIVATE example_cuda_common)
if(GPUM_NVIDIA_TOOLS)
    add_subdirectory(nvidia)
endif()
add_subdirectory(conformance)

add_executable(scenario bindings/scenario.c)
gpum_enable_warnings(scenario)
target_link_libraries(scenario PRIVATE example_print)
add_test(NAME scenario COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/bindings/compare.sh $<TARGET_FILE:scenario> $<TARGET_FILE:scenario>)

set(examples ${PROJECT_SOURCE_DIR}/examples)
add_executable(example_minimal_disabled ${examples}/minimal/minimal.c ${examples}/common/headless.c ${examples}/common/print.c
    ${examples}/common/resources.c)
gpum_enable_warnings(example_minimal_disabled)
gpum_add_shaders(example_minimal_disabled vulkan1.1 ../examples/minimal/triangle.vert ../examples/minimal/triangle.frag)
target_compile_definitions(example_minimal_disabled PRIVATE GPUM_DISABLE)
target_include_directories(example_minimal_disabled PRIVATE ${PROJECT_SOURCE_DIR}/include ${examples}/common)
target_link_libraries(example_minimal_disabled PRIVATE gpum::vulkan_loader)
foreach(driver ${gpum_test_drivers})
    gpum_add_driver_test(examples ${driver} ${CMAKE_CURRENT_SOURCE_DIR}/examples.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

# A sanitizer's runtime is one more dependency, and takes over the allocator.
if(NOT GPUM_SANITIZE)
    set(package ${CMAKE_CURRENT_SOURCE_DIR}/package)
    gpum_add_driver_test(apitrace llvmpipe ${CMAKE_CURRENT_SOURCE_DIR}/opengl/apitrace.sh $<TARGET_FILE:example_opengl>)
    gpum_add_driver_test(apitrace zink ${CMAKE_CURRENT_SOURCE_DIR}/opengl/apitrace.sh $<TARGET_FILE:example_opengl>)
    add_test(NAME hot_path COMMAND hot_path)
    add_test(NAME docs COMMAND ${package}/docs.sh ${PROJECT_SOURCE_DIR})
    add_test(NAME exports COMMAND ${package}/exports.sh $<TARGET_FILE:gpumetrics> ${PROJECT_SOURCE_DIR})
    add_test(NAME headers COMMAND ${package}/headers.sh ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER}
        ${PROJECT_SOURCE_DIR}/include $<TARGET_PROPERTY:gpum::vulkan,INTERFACE_INCLUDE_DIRECTORIES>)
    gpum_add_driver_test(install lavapipe ${package}/install.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
    if(GPUM_TEST_TOOLS)
        add_test(NAME embed COMMAND ${package}/embed.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR})
        set_tests_properties(embed PROPERTIES LABELS embed TIMEOUT 1800)
    endif()
endif()
