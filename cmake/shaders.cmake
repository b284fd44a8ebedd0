find_program(GPUM_GLSLANG NAMES glslangValidator glslang REQUIRED)
find_library(GPUM_VULKAN_LOADER vulkan HINTS $ENV{VULKAN_SDK}/lib REQUIRED)

add_library(gpum::vulkan_loader INTERFACE IMPORTED GLOBAL)
target_link_libraries(gpum::vulkan_loader INTERFACE gpum::vulkan ${GPUM_VULKAN_LOADER})

add_custom_target(gpum_shaders)

# Compiles each a.vert to a header a.vert.h, which holds the SPIR-V as the array a_vert.
function(gpum_add_shaders target environment)
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/${target}_shaders)
    file(MAKE_DIRECTORY ${directory})
    foreach(shader ${ARGN})
        get_filename_component(name ${shader} NAME)
        string(MAKE_C_IDENTIFIER ${name} array)
        add_custom_command(OUTPUT ${directory}/${name}.h DEPENDS ${shader} VERBATIM
            COMMAND ${GPUM_GLSLANG} --quiet --target-env ${environment} --vn ${array} -o ${directory}/${name}.h
                    ${CMAKE_CURRENT_SOURCE_DIR}/${shader})
        list(APPEND headers ${directory}/${name}.h)
    endforeach()
    add_custom_target(${target}_shader_headers DEPENDS ${headers})
    add_dependencies(${target} ${target}_shader_headers)
    add_dependencies(gpum_shaders ${target}_shader_headers)
    target_include_directories(${target} SYSTEM PRIVATE ${directory})
endfunction()
