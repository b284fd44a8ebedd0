find_package(Tracy CONFIG REQUIRED)

add_executable(gpumetrics_bench main.cpp contenders.cpp gl_contenders.cpp planning.cpp sampling.cpp tracy_contender.cpp
    zones.cpp ../tests/doubles/kernel_files.cpp)
gpum_enable_warnings(gpumetrics_bench)
target_link_libraries(gpumetrics_bench PRIVATE null_driver Tracy::TracyClient gpum::cli11 gpum::json Threads::Threads)
# Tracy's folder has a C++ runtime of its own, which is the newer one, so it must be the one that is loaded.
target_link_options(gpumetrics_bench PRIVATE LINKER:--allow-shlib-undefined)
