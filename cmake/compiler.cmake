if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "gpumetrics needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Set CC and CXX.")
endif()

# The public headers keep to C99 and C++17, for the engines that include them. The examples and tests in C show that.
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Some linkers default to DT_RPATH, which LD_LIBRARY_PATH cannot override.
add_link_options(LINKER:--enable-new-dtags)

if(GPUM_SANITIZE)
    add_compile_options(-fsanitize=${GPUM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${GPUM_SANITIZE})
endif()

# For the project's own targets, and not for fetched ones.
function(gpum_enable_warnings target)
    # Zero means default in this ABI and in Vulkan's, so initializers leave fields out on purpose.
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
        $<$<BOOL:${GPUM_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Compiles each folder's sources as one, which halves a full build. Their private names must therefore differ.
function(gpum_compile_together target)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
        cmake_path(ABSOLUTE_PATH source NORMALIZE)
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
        string(MAKE_C_IDENTIFIER ${folder} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${GPUM_UNITY_BUILD} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
endfunction()

# For what is loaded into other people's programs, which may bring an older C++ runtime.
function(gpum_use_own_runtime target)
    if(NOT GPUM_SANITIZE)
        target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a LINKER:--gc-sections
            $<$<CONFIG:Release>:LINKER:--strip-debug>)
    endif()
endfunction()
