add_executable(gpumetrics_cli
    catalog.cpp doctor.cpp export.cpp exposition.cpp http.cpp main.cpp output.cpp plan.cpp sample.cpp samplers.cpp serve.cpp)
target_sources(gpumetrics_cli PRIVATE injection.cpp program.cpp run.cpp)
target_include_directories(gpumetrics_cli PRIVATE ..)
target_link_libraries(gpumetrics_cli PRIVATE ${CMAKE_DL_LIBS})
gpum_enable_warnings(gpumetrics_cli)
set_target_properties(gpumetrics_cli PROPERTIES OUTPUT_NAME gpumetrics)
target_link_libraries(gpumetrics_cli PRIVATE gpumetrics::gpumetrics gpum::cli11 gpum::httplib gpum::json Threads::Threads)
