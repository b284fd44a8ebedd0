file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "sources/powervr/library.cpp$")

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
endfunction()

add_library(gpum_objects OBJECT ${sources})
gpum_use_settings(gpum_objects)

# The shared library. A second argument is PVRScope's archive, to link in.
function(gpum_add_library target)
    set(src ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
    add_library(${target} SHARED $<TARGET_OBJECTS:gpum_objects> ${src}/sources/powervr/library.cpp)
    gpum_use_settings(${target})
    set_target_properties(${target} PROPERTIES
        OUTPUT_NAME gpumetrics SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${src}/capi/exports.map)
    # Symbolic, so that two copies in one process each call their own functions.
    target_link_options(${target} PRIVATE
        LINKER:--version-script=${src}/capi/exports.map LINKER:--as-needed LINKER:-Bsymbolic)
    if(ARGN)
        target_compile_definitions(${target} PRIVATE GPUM_LINKS_PVRSCOPE)
        target_link_libraries(${target} PRIVATE ${ARGN})
    endif()
endfunction()

gpum_add_library(gpumetrics ${GPUM_PVRSCOPE_ARCHIVE})
add_library(gpumetrics::gpumetrics ALIAS gpumetrics)
target_include_directories(gpumetrics
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
