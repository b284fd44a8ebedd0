cmake_minimum_required(VERSION 4.4)
project(embedder C)

if(USE_FETCH_CONTENT)
    include(FetchContent)
    FetchContent_Declare(gpumetrics SOURCE_DIR ${CHECKOUT})
    FetchContent_MakeAvailable(gpumetrics)
else()
    add_subdirectory(${CHECKOUT} gpumetrics)
endif()

# A program's own zstd must neither clash with the library's nor be called by it.
file(WRITE ${PROJECT_BINARY_DIR}/own_zstd.c "#include <stdlib.h>\nvoid* ZSTD_createCCtx(void) { abort(); }\n")

add_executable(scenario ${CHECKOUT}/tests/bindings/scenario.c ${CHECKOUT}/examples/common/print.c ${PROJECT_BINARY_DIR}/own_zstd.c)
target_include_directories(scenario PRIVATE ${CHECKOUT}/examples/common)
target_link_libraries(scenario PRIVATE gpumetrics::gpumetrics)
install(TARGETS scenario)
