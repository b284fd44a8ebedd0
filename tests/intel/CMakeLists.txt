# Metrics Discovery's double, and a driver for the real Level Zero loader.
if(NOT TARGET example_ze_common)
    message(FATAL_ERROR "The tests need Level Zero's loader and headers (libze-dev on Debian and Ubuntu)")
endif()

add_library(intel_gpu SHARED ../doubles/intel_gpu.cpp)
target_include_directories(intel_gpu PUBLIC ..)

add_library(md_double MODULE ../doubles/metrics_discovery.cpp)
target_include_directories(md_double SYSTEM PRIVATE ${libdrm_INCLUDE_DIRS})

add_library(ze_double MODULE ../doubles/ze_core.cpp ../doubles/ze_empty_tables.c ../doubles/ze_metrics.cpp
    ../doubles/ze_programmable.cpp)
target_include_directories(ze_double SYSTEM PRIVATE ${GPUM_ZE_HEADERS})
# The loader exports the same names, and unloads its drivers while it looks for one that works.
target_link_options(ze_double PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)

foreach(double md_double ze_double)
    gpum_enable_warnings(${double})
    target_link_libraries(${double} PRIVATE intel_gpu ${CMAKE_DL_LIBS})
endforeach()
gpum_enable_warnings(intel_gpu)

gpum_add_test_program(intel_test cli_test.cpp command_list_test.cpp declarations.cpp prototype_test.cpp stream_test.cpp)
target_include_directories(intel_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(intel_test PRIVATE example_ze_common intel_gpu test_cli)
target_compile_definitions(intel_test PRIVATE
    GPUM_EXAMPLE_FILE="$<TARGET_FILE:example_level_zero>" GPUM_I915_FILE="$<TARGET_FILE:simulated_i915>")
add_dependencies(intel_test example_level_zero md_double simulated_i915 ze_double)
foreach(loader ${gpum_test_ze_loaders})
    gpum_add_driver_test(sources ${loader} intel_test)
endforeach()
