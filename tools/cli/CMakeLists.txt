add_executable(gpumetrics_cli
    catalog.cpp doctor.cpp export.cpp exposition.cpp http.cpp main.cpp output.cpp plan.cpp sample.cpp samplers.cpp serve.cpp)
target_sources(gpumetrics_cli PRIVATE injection.cpp program.cpp run.cpp)
target_include_directories(gpumetrics_cli PRIVATE ..)
target_link_libraries(gpumetrics_cli PRIVATE ${CMAKE_DL_LIBS})
gpum_enable_warnings(gpumetrics_cli)
set_target_properties(gpumetrics_cli PROPERTIES OUTPUT_NAME gpumetrics)
target_link_libraries(gpumetrics_cli PRIVATE gpumetrics::gpumetrics gpum::cli11 gpum::httplib gpum::json Threads::Threads)

target_sources(gpumetrics_cli PRIVATE analysis/capture_stats.cpp analysis/compare.cpp analysis/gate.cpp analysis/json.cpp
    analysis/judge.cpp analysis/matching.cpp analysis/numbered_names.cpp analysis/plot.cpp analysis/quantity.cpp
    analysis/report.cpp analysis/report_table.cpp)
target_include_directories(gpumetrics_cli PRIVATE .)
gpum_compile_together(gpumetrics_cli)
foreach(part html css js)
    file(READ analysis/page.${part} page_${part})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS analysis/page.${part})
endforeach()
string(CONFIGURE "${page_html}" page @ONLY)
file(CONFIGURE OUTPUT generated/page.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_source_files_properties(analysis/report.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${CMAKE_CURRENT_BINARY_DIR}/generated")
