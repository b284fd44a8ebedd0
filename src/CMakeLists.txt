file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)

# An object library, so that unit tests can reach what the shared library hides.
add_library(gpumetrics_objects OBJECT ${sources})
gpum_enable_warnings(gpumetrics_objects)
set_target_properties(gpumetrics_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(gpumetrics_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(gpumetrics_objects PRIVATE GPUM_BUILDING VK_NO_PROTOTYPES GPUM_VERSION="${PROJECT_VERSION}")
target_compile_options(gpumetrics_objects PRIVATE -fno-plt)
target_link_libraries(gpumetrics_objects PUBLIC Threads::Threads ${CMAKE_DL_LIBS} PRIVATE gpum::vulkan gpum::spdlog)

add_library(gpumetrics SHARED $<TARGET_OBJECTS:gpumetrics_objects>)
add_library(gpumetrics::gpumetrics ALIAS gpumetrics)
set_target_properties(gpumetrics PROPERTIES
    SOVERSION 1 VERSION 1.0.0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map)
target_include_directories(gpumetrics PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(gpumetrics PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(gpumetrics PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capi/exports.map LINKER:--as-needed LINKER:-Bsymbolic)
