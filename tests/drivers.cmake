# The drivers that tests run on. A driver that is missing fails its tests; it never skips them.
set(GPUM_TEST_TOOLS "" CACHE PATH "Where `./dev test --all` has put SwiftShader, and a current Mesa and Level Zero")

set(GPUM_NVIDIA_TOOLS "" CACHE PATH "Where it has put NVIDIA's headers, CUPTI and Prometheus")

set(manifests /usr/share/vulkan/icd.d)
file(GLOB system_lavapipe ${manifests}/lvp_icd.json ${manifests}/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json)
file(GLOB system_intel ${manifests}/intel_icd.json ${manifests}/intel_icd.${CMAKE_SYSTEM_PROCESSOR}.json)
file(GLOB system_radeon ${manifests}/radeon_icd.json ${manifests}/radeon_icd.${CMAKE_SYSTEM_PROCESSOR}.json)
set(gpum_test_drivers lavapipe)
set(lavapipe_environment VK_ICD_FILENAMES=${system_lavapipe})
set(md_environment GPUMETRICS_INTEL_MD_LIBRARY=$<TARGET_FILE:md_double>)
set(intel_environment VK_ICD_FILENAMES=${system_intel} ${md_environment})

set(gpum_test_gl_drivers llvmpipe zink)
set(llvmpipe_environment LIBGL_ALWAYS_SOFTWARE=1 ${lavapipe_environment})
set(as_zink LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=zink MESA_LOADER_DRIVER_OVERRIDE=zink)
set(zink_environment ${as_zink} ${lavapipe_environment})

set(gpum_test_ze_loaders level-zero)
set(level-zero_environment ${md_environment} ZE_ENABLE_ALT_DRIVERS=$<TARGET_FILE:ze_double> ZET_ENABLE_METRICS=1
    ZE_ENABLE_VALIDATION_LAYER=1 ZE_ENABLE_PARAMETER_VALIDATION=1)

set(powervr_environment LD_LIBRARY_PATH=$<TARGET_FILE_DIR:pvrscope_double>)
set(powervr-archive_environment LD_LIBRARY_PATH=$<TARGET_FILE_DIR:gpumetrics_with_archive>)

if(GPUM_TEST_TOOLS)
    list(APPEND gpum_test_ze_loaders level-zero-current)
    set(level-zero-current_environment ${level-zero_environment} LD_LIBRARY_PATH=${GPUM_TEST_TOOLS}/level-zero/lib)
    set(mesa ${GPUM_TEST_TOOLS}/mesa)
    # Both get the current validation layer too.
    set(current_layer VK_LAYER_PATH=${mesa}/share/vulkan/explicit_layer.d LD_LIBRARY_PATH=${mesa}/lib)
    list(APPEND gpum_test_drivers lavapipe-current swiftshader)
    set(lavapipe-current_environment ${current_layer}
        VK_ICD_FILENAMES=${mesa}/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json)
    set(intel-current-layer_environment ${current_layer} ${intel_environment})
    list(APPEND gpum_test_gl_drivers llvmpipe-current zink-current)
    set(llvmpipe-current_environment ${llvmpipe_environment} ${lavapipe-current_environment})
    set(zink-current_environment ${as_zink} ${lavapipe-current_environment})
    set(swiftshader_environment ${current_layer} VK_ICD_FILENAMES=${GPUM_TEST_TOOLS}/swiftshader/vk_swiftshader_icd.json)
endif()

# A real GPU in the machine would become the default device.
foreach(driver ${gpum_test_drivers} ${gpum_test_gl_drivers})
    set(${driver}_disabled drm,nvidia.nvml,intel,powervr)
endforeach()
foreach(driver intel intel-current-layer)
    set(${driver}_disabled drm,nvidia.nvml,intel.ze,powervr)
endforeach()
foreach(driver ${gpum_test_ze_loaders})
    set(${driver}_disabled drm,nvidia,powervr,vulkan,opengl)
endforeach()
foreach(driver powervr powervr-archive)
    set(${driver}_disabled drm,nvidia,intel,vulkan,opengl)
endforeach()
set(fixtures_disabled nvidia.nvml,intel,powervr,vulkan,opengl)
set(nvidia_disabled drm,intel,powervr,vulkan,opengl)

add_library(keep_drivers_loaded MODULE sanitizers/keep_drivers_loaded.cpp)
target_compile_options(keep_drivers_loaded PRIVATE -fno-sanitize=all)
target_link_options(keep_drivers_loaded PRIVATE -fno-sanitize=all)
if(GPUM_SANITIZE)
    set(sanitizers ${CMAKE_CURRENT_SOURCE_DIR}/sanitizers)
    # The runtime guesses the size of a loaded library's thread-local block from its address, and the leak check
    # crashes when the guess is wrong.
    set(sanitizer_environment LD_PRELOAD=$<TARGET_FILE:keep_drivers_loaded>
        ASAN_OPTIONS=verify_asan_link_order=0:intercept_tls_get_addr=0
        LSAN_OPTIONS=suppressions=${sanitizers}/leaks.txt:print_suppressions=0 TSAN_OPTIONS=suppressions=${sanitizers}/races.txt)
    set(zink_sanitizer_environment LSAN_OPTIONS=suppressions=${sanitizers}/leaks-zink.txt:print_suppressions=0)
    # Mesa's GL drivers lock with futexes, which TSan cannot see, and unlock where it does not look.
    foreach(driver llvmpipe zink intel)
        list(APPEND ${driver}_sanitizer_environment
            TSAN_OPTIONS=suppressions=${sanitizers}/races.txt:ignore_noninstrumented_modules=1:detect_deadlocks=0)
    endforeach()
endif()

# Runs a command with only that driver visible.
function(gpum_add_driver_test name driver)
    add_test(NAME ${name}.${driver} COMMAND ${ARGN})
    set(environment ${${driver}_environment} GPUM_TEST_DRIVER=${driver} NODEVICE_SELECT=1 MESA_SHADER_CACHE_DISABLE=true
        GPUMETRICS_DISABLE=${${driver}_disabled} ${sanitizer_environment} ${${driver}_sanitizer_environment})
    set_tests_properties(${name}.${driver} PROPERTIES ENVIRONMENT "${environment}" LABELS ${driver} TIMEOUT 900)
endfunction()
