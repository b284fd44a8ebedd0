# Shared, as a driver is, so that no call to it can be inlined away.
add_library(null_driver SHARED null_driver.cpp null_gl.cpp)
gpum_enable_warnings(null_driver)
target_include_directories(null_driver PUBLIC ..)
target_link_libraries(null_driver PUBLIC gpumetrics::gpumetrics gpum::vulkan)

# A sanitizer takes over the allocator that this stands in for.
if(NOT GPUM_SANITIZE)
    add_executable(hot_path hot_path.cpp)
    gpum_enable_warnings(hot_path)
    target_link_libraries(hot_path PRIVATE null_driver ${CMAKE_DL_LIBS})
endif()

add_library(null_loader SHARED null_loader.cpp)
gpum_enable_warnings(null_loader)
target_link_libraries(null_loader PRIVATE null_driver)
set_target_properties(null_loader PROPERTIES
    OUTPUT_NAME vulkan SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/null_loader)
