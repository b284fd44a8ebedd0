include(CMakePackageConfigHelpers)

# A distribution's cpp-httplib is a shared library with others behind it, which another machine may lack. Packages carry
# them in a folder that only the command searches. A run path is not inherited, so the command links them all itself.
function(gpum_install_needed_libraries component)
    target_link_libraries(gpumetrics_cli PRIVATE -Wl,--push-state,--no-as-needed ${gpum_httplib_STATIC_LIBRARIES} -Wl,--pop-state)
    install(CODE "set(folder \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_LIBDIR}/gpumetrics\")" CODE [[
        file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:gpumetrics_cli>" RESOLVED_DEPENDENCIES_VAR needed
            PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|dl|gcc_s|gpumetrics|m|pthread|rt|stdc\\+\\+|z)\\.so")
        file(MAKE_DIRECTORY "${folder}")
        foreach(library IN LISTS needed)
            cmake_path(GET library FILENAME name)
            file(COPY_FILE "${library}" "${folder}/${name}")
        endforeach()
    ]] COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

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
    set_target_properties(gpumetrics_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib};$ORIGIN/${bin_to_lib}/gpumetrics")
    install(TARGETS gpumetrics_cli gpumetrics_gl_observer gpumetrics_gl_preload gpumetrics_vulkan_layer
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
    install(FILES ${PROJECT_BINARY_DIR}/installed/VkLayer_GPUMETRICS_capture.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/explicit_layer.d)
    gpum_install_needed_libraries(bundled)
endif()

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    foreach(component Unspecified bundled)
        list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} ${component} /)
    endforeach()
    include(CPack)
endif()
