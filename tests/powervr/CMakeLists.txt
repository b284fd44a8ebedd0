# PVRScope's double: as a shared library, and as an archive in a second build of the library.
add_library(pvrscope_state SHARED ../doubles/pvrscope_state.cpp)
target_include_directories(pvrscope_state PUBLIC ..)

add_library(pvrscope_archive STATIC ../doubles/pvrscope.cpp)
target_link_libraries(pvrscope_archive PUBLIC pvrscope_state)
set_target_properties(pvrscope_archive PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(pvrscope_double MODULE ../doubles/pvrscope.cpp)
target_link_libraries(pvrscope_double PRIVATE pvrscope_state)
set_target_properties(pvrscope_double PROPERTIES
    OUTPUT_NAME PVRScopeDeveloper LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/shared)

foreach(target pvrscope_state pvrscope_archive pvrscope_double)
    gpum_enable_warnings(${target})
endforeach()

gpum_add_shared_library(gpumetrics_with_archive pvrscope_archive)
set_target_properties(gpumetrics_with_archive PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/linked)

gpum_add_test_program(powervr_test powervr_test.cpp ../doubles/host_clock.cpp)
target_link_libraries(powervr_test PRIVATE pvrscope_state test_cli)
target_compile_definitions(powervr_test PRIVATE GPUM_DOUBLE_FILE="$<TARGET_FILE:pvrscope_double>")
add_dependencies(powervr_test gpumetrics_with_archive pvrscope_double)
gpum_add_driver_test(sources powervr powervr_test)
gpum_add_driver_test(sources powervr-archive powervr_test "~[shared]")
