add_subdirectory(cli)

# For code that is loaded into other people's programs. It is never unloaded, since it has a thread and an exit handler.
function(gpum_add_guest_module target name)
    add_library(${target} MODULE ${ARGN})
    gpum_enable_warnings(${target})
    gpum_compile_together(${target})
    gpum_use_own_runtime(${target})
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME ${name} CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON INSTALL_RPATH $ORIGIN)
    target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:--no-undefined LINKER:-Bsymbolic
        LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/guest/exports.map)
    add_dependencies(gpumetrics_cli ${target})
endfunction()

add_library(gpum_guest STATIC guest/frames.cpp guest/journal.cpp guest/own_file.cpp guest/process.cpp guest/settings.cpp)
gpum_enable_warnings(gpum_guest)
gpum_compile_together(gpum_guest)
target_include_directories(gpum_guest PUBLIC .)
target_link_libraries(gpum_guest PUBLIC gpumetrics::gpumetrics Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(gpum_guest PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_subdirectory(vulkan_layer)
add_subdirectory(gl_preload)
