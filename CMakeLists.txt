cmake_minimum_required(VERSION 3.22)
project(CudaDiffusion VERSION 2.0.0 LANGUAGES C CXX
  DESCRIPTION "Diffusion of images and volumes, on a CUDA GPU or the CPU")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The build's optimisation" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
include(GNUInstallDirs)

set(CUDADIFFUSION_HOST ParaView CACHE STRING "Build the filter for ParaView, for VTK, or None")
set_property(CACHE CUDADIFFUSION_HOST PROPERTY STRINGS ParaView VTK None)
option(CUDADIFFUSION_TESTS "Build the tests and the benchmark" OFF)
option(CUDADIFFUSION_X86_VARIANTS "Compile the CPU loops for AVX2 and AVX-512 too" ON)

include(CudaCore/backends/cuda/architectures.cmake)
include(CudaCore/platform/system.cmake)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)

add_library(project_warnings INTERFACE)
target_compile_options(project_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow>" "$<$<COMPILE_LANGUAGE:C>:-Wpedantic>")

add_subdirectory(CudaCore)

set(python_folder lib/python3/site-packages)
if(SKBUILD) # pip is building a wheel
  set(python_folder .)
endif()
add_subdirectory(Python)

include(Plugin/DebianPythonModules.cmake)
set(BUILD_SHARED_LIBS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
if(CUDADIFFUSION_HOST STREQUAL "ParaView")
  find_package(ParaView 5.11 REQUIRED)
  paraview_plugin_scan(PLUGIN_FILES "${PROJECT_SOURCE_DIR}/Plugin/paraview.plugin"
    PROVIDES_PLUGINS plugins ENABLE_BY_DEFAULT ON HIDE_PLUGINS_FROM_CACHE ON)
  paraview_plugin_build(PLUGINS ${plugins}
    LIBRARY_DESTINATION lib LIBRARY_SUBDIRECTORY paraview-plugins INSTALL_HEADERS OFF)
  # ParaView also installs the static libraries that it has linked into the plugin.
  install(CODE [[
    set(archives ${CMAKE_INSTALL_MANIFEST_FILES})
    list(FILTER archives INCLUDE REGEX "\\.a$")
    list(FILTER CMAKE_INSTALL_MANIFEST_FILES EXCLUDE REGEX "\\.a$")
    foreach(archive IN LISTS archives)
      file(REMOVE "$ENV{DESTDIR}${archive}")
    endforeach()]])
elseif(CUDADIFFUSION_HOST STREQUAL "VTK")
  include(Filters/PlainVTK.cmake)
elseif(NOT CUDADIFFUSION_HOST STREQUAL "None")
  message(FATAL_ERROR "CUDADIFFUSION_HOST must be ParaView, VTK or None")
endif()

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
include(CPack)

if(CUDADIFFUSION_TESTS)
  enable_testing()
  add_subdirectory(Testing)
endif()
