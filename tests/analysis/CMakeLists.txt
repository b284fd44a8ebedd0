gpum_add_test_program(analysis_test compare_test.cpp report_test.cpp scripted.cpp ../doubles/host_clock.cpp)
target_link_libraries(analysis_test PRIVATE test_cli)
add_dependencies(analysis_test example_renderer)
target_compile_definitions(analysis_test PRIVATE
    GPUM_PROBE_FILE="${CMAKE_CURRENT_SOURCE_DIR}/probe.js"
    GPUM_RENDERER_FILE="$<TARGET_FILE:example_renderer>")

if(NOT GPUM_SANITIZE)
    gpum_add_driver_test(analysis lavapipe analysis_test)
    if(NOT TARGET example_overlay)
        message(FATAL_ERROR "The tests need Dear ImGui and stb (libimgui-dev and libstb-dev on Debian and Ubuntu)")
    endif()
    gpum_add_driver_test(overlay llvmpipe ${CMAKE_CURRENT_SOURCE_DIR}/overlay.sh $<TARGET_FILE:example_overlay>)
    if(GPUM_TEST_TOOLS)
        gpum_add_driver_test(report browser analysis_test "[browser]")
    endif()
elseif(GPUM_SANITIZE STREQUAL "thread")
    # Nothing here has a second thread.
    set_target_properties(analysis_test PROPERTIES EXCLUDE_FROM_ALL ON)
else()
    gpum_add_driver_test(analysis lavapipe analysis_test "~[unsanitized]~[.]")
endif()
