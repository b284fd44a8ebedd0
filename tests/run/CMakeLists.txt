add_executable(vulkan_subject vulkan_subject.cpp)
gpum_add_shaders(vulkan_subject vulkan1.2
    mark.frag ../vulkan/shaders/cover.mesh ../vulkan/shaders/load.comp ../../examples/minimal/triangle.vert)
target_link_libraries(vulkan_subject PRIVATE example_common)
add_executable(gl_subject gl_subject.cpp)
target_link_libraries(gl_subject PRIVATE example_gl_common Threads::Threads ${CMAKE_DL_LIBS})
foreach(subject vulkan_subject gl_subject)
    gpum_enable_warnings(${subject})
    target_include_directories(${subject} PRIVATE ..)
endforeach()

gpum_add_test_program(run_test command_test.cpp layer_test.cpp measured.cpp preload_test.cpp)
target_link_libraries(run_test PRIVATE test_cli)
add_dependencies(run_test gl_subject vulkan_subject)
target_compile_definitions(run_test PRIVATE
    GPUM_GL_SUBJECT="$<TARGET_FILE:gl_subject>"
    GPUM_GODOT_PROJECT="${CMAKE_CURRENT_SOURCE_DIR}/godot"
    GPUM_LAYER_DIR="${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d"
    GPUM_PRELOAD_FILE="$<TARGET_FILE:gpumetrics_gl_preload>"
    GPUM_VULKAN_SUBJECT="$<TARGET_FILE:vulkan_subject>")

if(GPUM_SANITIZE)
    gpum_add_driver_test(run llvmpipe run_test "~[unsanitized]~[new-mesa]")
    return()
endif()
target_sources(run_test PRIVATE programs_test.cpp)
gpum_add_driver_test(run llvmpipe xvfb-run --auto-servernum $<TARGET_FILE:run_test> "~[new-mesa]")
if(GPUM_TEST_TOOLS)
    gpum_add_driver_test(layer lavapipe-current run_test --filenames-as-tags "[#layer_test]")
    gpum_add_driver_test(layer swiftshader run_test --filenames-as-tags "[#layer_test]~[statistics]")
    gpum_add_driver_test(preload llvmpipe-current run_test --filenames-as-tags "[#preload_test]~[es]")
endif()
