include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gpumetrics)
install(TARGETS gpumetrics EXPORT gpumetrics)
install(DIRECTORY include/gpumetrics TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT gpumetrics NAMESPACE gpumetrics:: FILE gpumetricsConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(gpumetricsConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gpumetricsConfigVersion.cmake DESTINATION ${package_dir})

# Relative to the file itself, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pc_include_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT GPUM_SHARED)
    get_target_property(pc_runtime gpumetrics GPUM_RUNTIME)
    list(TRANSFORM pc_runtime PREPEND " -l")
    list(JOIN pc_runtime "" pc_runtime)
endif()
configure_file(cmake/gpumetrics.pc.in gpumetrics.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gpumetrics.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET gpumetrics_cli)
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(gpumetrics_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
    install(TARGETS gpumetrics_cli gpumetrics_gl_observer gpumetrics_gl_preload gpumetrics_vulkan_layer
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(FILES ${PROJECT_BINARY_DIR}/installed/VkLayer_GPUMETRICS_capture.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/explicit_layer.d)
endif()
