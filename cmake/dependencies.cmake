# Each dependency comes from the system. A pinned release is fetched only if the system lacks it.
include(FetchContent)

# Makes gpum::<name>, a header-only target, from the folder that holds `header`.
function(gpum_header_library name header repository tag)
    if(TARGET gpum::${name})
        return()
    endif()
    find_path(GPUM_${name}_INCLUDE_DIR ${header} HINTS ${ARGN})
    set(directory ${GPUM_${name}_INCLUDE_DIR})
    if(NOT directory)
        message(STATUS "The system has no usable ${header}: fetching ${repository} ${tag}")
        FetchContent_Declare(gpum_${name}
            GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON SOURCE_SUBDIR include)
        FetchContent_MakeAvailable(gpum_${name})
        set(directory ${gpum_${name}_SOURCE_DIR}/include)
        if(NOT EXISTS ${directory}/${header})
            set(directory ${gpum_${name}_SOURCE_DIR})
        endif()
    endif()
    add_library(gpum::${name} INTERFACE IMPORTED GLOBAL)
    target_include_directories(gpum::${name} INTERFACE ${directory})
endfunction()

find_package(Threads REQUIRED)

find_path(GPUM_vulkan_INCLUDE_DIR vulkan/vulkan_core.h HINTS $ENV{VULKAN_SDK}/include)
if(GPUM_vulkan_INCLUDE_DIR)
    file(STRINGS ${GPUM_vulkan_INCLUDE_DIR}/vulkan/vulkan_core.h has_mesh_shaders REGEX "define VK_EXT_mesh_shader")
    if(NOT has_mesh_shaders)
        set(GPUM_vulkan_INCLUDE_DIR "") # Older than 1.3.226.
    endif()
endif()
gpum_header_library(vulkan vulkan/vulkan_core.h KhronosGroup/Vulkan-Headers v1.4.341)

# Header-only, with its fmt, so that the library needs nothing at run time. A distribution's spdlog uses the
# distribution's fmt, and says so in its own tweakme.h.
gpum_header_library(spdlog spdlog/logger.h gabime/spdlog v1.17.0)
target_compile_definitions(gpum::spdlog INTERFACE FMT_HEADER_ONLY=1 SPDLOG_NO_TLS)

gpum_header_library(json nlohmann/json.hpp nlohmann/json v3.12.0)
gpum_header_library(protozero protozero/pbf_writer.hpp mapbox/protozero v1.8.2)
gpum_header_library(xxhash xxhash.h Cyan4973/xxHash v0.8.3)

# The archive, for the same reason.
find_library(GPUM_zstd_ARCHIVE libzstd.a)
find_path(GPUM_zstd_INCLUDE_DIR zstd.h)
add_library(gpum::zstd INTERFACE IMPORTED GLOBAL)
if(GPUM_zstd_ARCHIVE AND GPUM_zstd_INCLUDE_DIR)
    set(gpum_zstd_archive ${GPUM_zstd_ARCHIVE})
    target_include_directories(gpum::zstd INTERFACE ${GPUM_zstd_INCLUDE_DIR})
else()
    message(STATUS "The system has no libzstd.a: fetching facebook/zstd v1.5.7")
    FetchContent_Declare(gpum_zstd
        GIT_REPOSITORY https://github.com/facebook/zstd.git GIT_TAG v1.5.7 GIT_SHALLOW ON SOURCE_SUBDIR lib/common)
    FetchContent_MakeAvailable(gpum_zstd)
    set(lib ${gpum_zstd_SOURCE_DIR}/lib)
    file(GLOB zstd_sources ${lib}/common/*.c ${lib}/compress/*.c ${lib}/decompress/*.c)
    add_library(gpum_zstd STATIC ${zstd_sources})
    target_compile_definitions(gpum_zstd PRIVATE ZSTD_DISABLE_ASM)
    set_target_properties(gpum_zstd PROPERTIES POSITION_INDEPENDENT_CODE ON)
    set(gpum_zstd_archive $<TARGET_FILE:gpum_zstd>)
    add_dependencies(gpum::zstd gpum_zstd)
    target_include_directories(gpum::zstd INTERFACE ${lib})
endif()
target_link_libraries(gpum::zstd INTERFACE ${gpum_zstd_archive})

if(GPUM_BUILD_CLI OR GPUM_BUILD_TESTS OR GPUM_BUILD_BENCH)
    gpum_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.7.2)

    # Distributions build it as a library, with options that its header must agree with.
    find_package(PkgConfig QUIET)
    if(PkgConfig_FOUND)
        pkg_check_modules(gpum_httplib QUIET IMPORTED_TARGET GLOBAL cpp-httplib)
    endif()
    if(TARGET PkgConfig::gpum_httplib)
        add_library(gpum::httplib ALIAS PkgConfig::gpum_httplib)
    else()
        gpum_header_library(httplib httplib.h yhirose/cpp-httplib v0.43.2)
    endif()
endif()
