cmake_minimum_required(VERSION 4.4)
project(catalog C)
set(CMAKE_C_STANDARD 99)

find_package(gpumetrics REQUIRED)
add_executable(catalog catalog.c)
target_link_libraries(catalog PRIVATE gpumetrics::gpumetrics)
