# One suite for every source. It uses only the public headers, so a user's own source can take it too.
add_library(conformance_suite OBJECT catalog_test.cpp collection_test.cpp rigs.cpp ../doubles/kernel_files.cpp)
gpum_use_test_settings(conformance_suite)
target_link_libraries(conformance_suite PUBLIC example_cuda_common example_ze_common test_gl test_triangles ${CMAKE_DL_LIBS})

add_executable(conformance_test)
target_link_libraries(conformance_test PRIVATE conformance_suite)
add_executable(conformance_test_i915)
target_link_libraries(conformance_test_i915 PRIVATE -Wl,--no-as-needed simulated_i915 conformance_suite)

add_library(user_source MODULE user_source.c)
gpum_enable_warnings(user_source)
target_link_libraries(user_source PRIVATE gpumetrics::gpumetrics)

# `most` bounds the metrics that are taken one by one.
function(gpum_add_conformance_test driver program most sources)
    set(covered "${covered} ${sources}" PARENT_SCOPE)
    # CUPTI's catalogue takes seconds to load under a sanitizer.
    if(driver STREQUAL nvidia AND (GPUM_SANITIZE OR NOT GPUM_NVIDIA_TOOLS))
        return()
    endif()
    list(APPEND ${driver}_environment "GPUM_CONFORMANCE_SOURCES=${sources}" GPUM_CONFORMANCE_MOST=${most} ${ARGN})
    string(REGEX MATCH "^[^ ]+" first ${sources})
    gpum_add_driver_test(conformance.${first} ${driver} ${program})
endfunction()

gpum_add_conformance_test(fixtures conformance_test 1000 "console simulated process"
    GPUM_CONFORMANCE_PLUGIN=$<TARGET_FILE:user_source>)
gpum_add_conformance_test(fixtures conformance_test 1000 "drm")
gpum_add_conformance_test(llvmpipe conformance_test 1000 "vulkan opengl derived")
gpum_add_conformance_test(intel conformance_test_i915 40 "vulkan.counters opengl.intel opengl.amd intel.md")
gpum_add_conformance_test(level-zero conformance_test 1000 "intel.ze")
gpum_add_conformance_test(powervr conformance_test 1000 "powervr")
gpum_add_conformance_test(nvidia conformance_test 12 "nvidia.nvml nvidia.range nvidia.pm")

list(APPEND fixtures_environment "GPUM_CONFORMANCE_SOURCES=${covered}")
gpum_add_driver_test(conformance.coverage fixtures conformance_test "[built-in]")
