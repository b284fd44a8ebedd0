# What goes into the wheel, as the install component "python". pyproject.toml drives it.
find_package(Python 3.15 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(gpum_python MODULE WITH_SOABI
    native/guard.c native/lease.c native/log.c native/module.c native/scope.c native/zone.c)
gpum_enable_warnings(gpum_python)
target_compile_options(gpum_python PRIVATE -fno-plt)
target_link_libraries(gpum_python PRIVATE gpumetrics::gpumetrics Threads::Threads)
set_target_properties(gpum_python PROPERTIES
    OUTPUT_NAME _native C_STANDARD 23 C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN/lib)

# A wheel holds no symlinks, so the library's file takes the name that programs ask for.
get_target_property(soversion gpumetrics SOVERSION)
set_target_properties(gpumetrics PROPERTIES VERSION ${soversion})

install(TARGETS gpum_python LIBRARY DESTINATION . COMPONENT python)
install(TARGETS gpumetrics gpumetrics_cli gpumetrics_gl_observer gpumetrics_gl_preload gpumetrics_vulkan_layer
    RUNTIME DESTINATION bin COMPONENT python
    LIBRARY DESTINATION lib COMPONENT python NAMELINK_SKIP)
install(FILES ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d/VkLayer_GPUMETRICS_capture.json
    DESTINATION share/vulkan/explicit_layer.d COMPONENT python)
gpum_install_needed_libraries(python)
