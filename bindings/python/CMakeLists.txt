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
set_target_properties(gpumetrics_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)

install(TARGETS gpum_python LIBRARY DESTINATION . COMPONENT python)
install(TARGETS gpumetrics gpumetrics_cli gpumetrics_gl_observer gpumetrics_gl_preload gpumetrics_vulkan_layer
    RUNTIME DESTINATION bin COMPONENT python
    LIBRARY DESTINATION lib COMPONENT python NAMELINK_SKIP)
install(FILES ${PROJECT_BINARY_DIR}/share/vulkan/explicit_layer.d/VkLayer_GPUMETRICS_capture.json
    DESTINATION share/vulkan/explicit_layer.d COMPONENT python)

# A distribution's cpp-httplib is a shared library with others behind it, which another machine may lack. Those that
# manylinux does not promise go into the wheel. They find each other through the command's DT_RPATH, which is inherited.
target_link_options(gpumetrics_cli PRIVATE LINKER:--disable-new-dtags)
install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:gpumetrics_cli>" RESOLVED_DEPENDENCIES_VAR needed
        PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|gpumetrics|m|pthread|rt|stdc\\+\\+|z)\\.so")
    foreach(library IN LISTS needed)
        cmake_path(GET library FILENAME name)
        file(COPY_FILE "${library}" "${CMAKE_INSTALL_PREFIX}/lib/${name}")
    endforeach()
]] COMPONENT python)
