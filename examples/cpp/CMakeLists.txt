# tile-exec cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.25.1)
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for")
project(Saxpy LANGUAGES CUDA)

add_executable(saxpy saxpy.cu)
target_compile_options(saxpy PRIVATE -std=c++20 --enable-tile)
