find_package(PkgConfig REQUIRED)
pkg_check_modules(libdrm REQUIRED libdrm)

add_library(simulated_i915 SHARED
    alu.cpp
    buffers.cpp
    client.cpp
    command_streamer.cpp
    control.cpp
    device_info.cpp
    device_tree.cpp
    interposers.cpp
    metric_sets.cpp
    node.cpp
    oa_unit.cpp
    perf_stream.cpp
    settings.cpp
    sync_objects.cpp)
gpum_enable_warnings(simulated_i915)
gpum_compile_together(simulated_i915)
target_include_directories(simulated_i915 PUBLIC ..)
target_include_directories(simulated_i915 SYSTEM PRIVATE ${libdrm_INCLUDE_DIRS})
target_link_libraries(simulated_i915 PRIVATE ${CMAKE_DL_LIBS})

# It is preloaded into programs that have no sanitizer's runtime too. Fortified headers define what it has to.
target_compile_options(simulated_i915 PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(simulated_i915 PRIVATE
    -fno-sanitize=all LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(simulated_i915 PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
