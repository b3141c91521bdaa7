cmake_minimum_required(VERSION 3.20)
project(CudaDiffusion VERSION 1.0.0 LANGUAGES C CXX
  DESCRIPTION "Diffusion of images and volumes, on a CUDA GPU or the CPU")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build's optimisation" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

include(CheckLanguage)
if(NOT DEFINED CUDADIFFUSION_CUDA)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(has_nvcc ON)
  else()
    message(STATUS "No nvcc found: building for the CPU alone")
  endif()
endif()

option(CUDADIFFUSION_CUDA "Build the CUDA back end" ${has_nvcc})
set(CUDADIFFUSION_HOST ParaView CACHE STRING "Build the filter for ParaView, for VTK, or None")
set_property(CACHE CUDADIFFUSION_HOST PROPERTY STRINGS ParaView VTK None)
option(CUDADIFFUSION_TESTS "Build the tests and the benchmark" OFF)
option(CUDADIFFUSION_X86_VARIANTS "Compile the CPU loops for AVX2 and AVX-512 too" ON)

if(CUDADIFFUSION_CUDA)
  # Code for sm_80 also runs on sm_86 and sm_89. Later cards compile sm_90's PTX on first use.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
  endif()
  enable_language(CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()

add_library(project_warnings INTERFACE)
target_compile_options(project_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>")

add_subdirectory(CudaCore)

if(CUDADIFFUSION_TESTS)
  enable_testing()
  add_subdirectory(Testing)
endif()
