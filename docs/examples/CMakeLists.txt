cmake_minimum_required(VERSION 3.22)
project(Impulse LANGUAGES C)

find_package(CudaDiffusion 1.0 REQUIRED)
add_executable(impulse impulse.c)
target_link_libraries(impulse PRIVATE CudaDiffusion::Core)
