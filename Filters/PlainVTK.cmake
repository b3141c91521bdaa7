# Builds Filters/ as a module of plain VTK, and into the Python package `cudadiffusion` if that VTK is
# wrapped.
find_package(VTK 9.1 REQUIRED
  COMPONENTS CommonCore CommonDataModel CommonExecutionModel CommonMisc ParallelCore
  OPTIONAL_COMPONENTS ImagingCore Python WrappingPythonCore)

set(CMAKE_INSTALL_RPATH "$ORIGIN/../../..") # from the Python package to lib
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
vtk_module_scan(MODULE_FILES "${CMAKE_CURRENT_LIST_DIR}/vtk.module"
  REQUEST_MODULES CudaDiffusion::Filters PROVIDES_MODULES modules
  HIDE_MODULES_FROM_CACHE ON ENABLE_TESTS OFF)
vtk_module_build(MODULES ${modules}
  LIBRARY_DESTINATION lib ARCHIVE_DESTINATION lib HEADERS_DESTINATION include
  HIERARCHY_DESTINATION lib/vtk/hierarchy CMAKE_DESTINATION lib/cmake/CudaDiffusion)

if(TARGET VTK::WrappingPythonCore)
  vtk_module_wrap_python(MODULES ${modules} PYTHON_PACKAGE cudadiffusion
    MODULE_DESTINATION ${python_folder} LIBRARY_DESTINATION lib BUILD_STATIC OFF INSTALL_HEADERS OFF)
endif()
