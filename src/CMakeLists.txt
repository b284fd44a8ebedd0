file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
set(version_script ${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)

add_library(gpumetrics SHARED ${sources})
add_library(gpumetrics::gpumetrics ALIAS gpumetrics)
gpum_enable_warnings(gpumetrics)
set_target_properties(gpumetrics PROPERTIES
    SOVERSION 1 VERSION 1.0.0 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${version_script})
target_include_directories(gpumetrics
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gpumetrics PRIVATE GPUM_BUILDING VK_NO_PROTOTYPES GPUM_VERSION="${PROJECT_VERSION}")
target_compile_options(gpumetrics PRIVATE -fno-plt)
target_link_libraries(gpumetrics PRIVATE gpum::vulkan gpum::spdlog Threads::Threads ${CMAKE_DL_LIBS})
# Symbolic, so that two copies in one process each call their own functions.
target_link_options(gpumetrics PRIVATE LINKER:--version-script=${version_script} LINKER:--as-needed LINKER:-Bsymbolic)
