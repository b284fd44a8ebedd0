file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "(platform/own_runtime|powervr/library).cpp$")

add_library(gpum_settings INTERFACE)
target_include_directories(gpum_settings INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpum_settings INTERFACE GPUM_BUILDING VK_NO_PROTOTYPES GPUM_VERSION="${PROJECT_VERSION}")
target_compile_options(gpum_settings INTERFACE -fno-plt)
target_link_libraries(gpum_settings INTERFACE gpum::json gpum::protozero gpum::spdlog gpum::vulkan gpum::xxhash gpum::zstd
    Threads::Threads ${CMAKE_DL_LIBS})

function(gpum_use_settings target)
    gpum_enable_warnings(${target})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:gpum_settings>)
    set_target_properties(${target} PROPERTIES
        POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    if(NOT GPUM_SHARED)
        set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    endif()
endfunction()

add_library(gpum_objects OBJECT ${sources})
gpum_use_settings(gpum_objects)
gpum_compile_together(gpum_objects)

function(gpum_use_pvrscope target)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sources/powervr/library.cpp)
    if(ARGN)
        target_compile_definitions(${target} PRIVATE GPUM_LINKS_PVRSCOPE)
        target_link_libraries(${target} PRIVATE ${ARGN})
    endif()
endfunction()

# In both functions, a second argument is PVRScope's archive, to link in.
function(gpum_add_shared_library target)
    set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/capi/exports.map)
    add_library(${target} SHARED $<TARGET_OBJECTS:gpum_objects>)
    gpum_use_settings(${target})
    gpum_use_pvrscope(${target} ${ARGN})
    gpum_use_own_runtime(${target})
    if(NOT GPUM_SANITIZE)
        target_sources(${target} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/core/platform/own_runtime.cpp)
    endif()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME gpumetrics SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${exports})
    # Symbolic, so that two copies in one process each call their own functions.
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed LINKER:-Bsymbolic)
endfunction()

# One object, in which all but gpum_* is local, so that a program's own zstd, fmt or spdlog never meets ours.
function(gpum_add_static_library target)
    add_library(${target}_rest OBJECT)
    gpum_use_settings(${target}_rest)
    gpum_use_pvrscope(${target}_rest ${ARGN})
    set(inputs $<TARGET_OBJECTS:gpum_objects> $<TARGET_OBJECTS:${target}_rest> ${gpum_zstd_archive} ${ARGN})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}.o)
    add_custom_command(OUTPUT ${object} DEPENDS gpum_objects ${target}_rest ${inputs} COMMAND_EXPAND_LISTS VERBATIM
        COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${object} ${inputs}
        COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DOBJECT=${object}
            -P ${PROJECT_SOURCE_DIR}/cmake/hide_symbols.cmake)
    add_library(${target} STATIC ${object})
    set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
    list(REMOVE_ITEM runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
    list(APPEND runtime pthread ${CMAKE_DL_LIBS})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME gpumetrics LINKER_LANGUAGE C GPUM_RUNTIME "${runtime}")
    target_link_libraries(${target} INTERFACE ${runtime})
endfunction()

if(GPUM_SHARED)
    gpum_add_shared_library(gpumetrics ${GPUM_PVRSCOPE_ARCHIVE})
else()
    gpum_add_static_library(gpumetrics ${GPUM_PVRSCOPE_ARCHIVE})
endif()
add_library(gpumetrics::gpumetrics ALIAS gpumetrics)
target_include_directories(gpumetrics
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
