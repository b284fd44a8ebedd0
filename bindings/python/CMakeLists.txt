# What goes into the wheel, as the install component "python". pyproject.toml drives it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(gpum_python MODULE native/lease.c native/log.c native/module.c native/scope.c native/zone.c)
gpum_enable_warnings(gpum_python)
# Python's type slots hold functions as void*.
target_compile_options(gpum_python PRIVATE -Wno-pedantic -fno-plt)
target_link_libraries(gpum_python PRIVATE gpumetrics::gpumetrics Python::Module Threads::Threads)
set_target_properties(gpum_python PROPERTIES
    PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN/lib)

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
