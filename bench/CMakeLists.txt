find_package(Tracy CONFIG REQUIRED)

add_executable(gpumetrics_bench main.cpp contenders.cpp gl_contenders.cpp planning.cpp programs.cpp sampling.cpp tracy_contender.cpp
    zones.cpp ../tests/doubles/kernel_files.cpp)
gpum_enable_warnings(gpumetrics_bench)
target_link_libraries(gpumetrics_bench PRIVATE null_driver Tracy::TracyClient gpum::cli11 gpum::json Threads::Threads)
# Tracy's folder has a C++ runtime of its own, which is the newer one, so it must be the one that is loaded.
target_link_options(gpumetrics_bench PRIVATE LINKER:--allow-shlib-undefined)

add_executable(paired_frames paired_frames.cpp)
gpum_enable_warnings(paired_frames)
gpum_add_shaders(paired_frames vulkan1.1 ../examples/minimal/triangle.vert ../examples/minimal/triangle.frag)
target_link_libraries(paired_frames PRIVATE example_common example_gl_common ${CMAKE_DL_LIBS})
add_dependencies(gpumetrics_bench gpumetrics_cli paired_frames)
target_compile_definitions(gpumetrics_bench PRIVATE
    GPUM_CLI_FILE="$<TARGET_FILE:gpumetrics_cli>" GPUM_PAIRED_FRAMES_FILE="$<TARGET_FILE:paired_frames>")

add_library(bindings_reference SHARED bindings_reference.cpp)
gpum_enable_warnings(bindings_reference)
target_link_libraries(bindings_reference PRIVATE null_driver)
