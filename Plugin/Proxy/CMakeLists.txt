# The client's Python modules as C++ strings, each after those that it imports.
set(rows "")
foreach(name IN ITEMS __init__ input colors display sliders cancel observers)
  set(file "${PROJECT_SOURCE_DIR}/Python/cudadiffusion/plugin/client/${name}.py")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" source)
  string(APPEND rows "{ \"${name}\", R\"python(${source})python\" },\n")
endforeach()
file(CONFIGURE OUTPUT ClientModules.inc CONTENT "@rows@" @ONLY)

vtk_module_add_module(CudaDiffusion::Proxy FORCE_STATIC
  CLASSES vtkSICudaDiffusionReader vtkSMCudaDiffusionProxy)
vtk_module_link(CudaDiffusion::Proxy PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:project_warnings>)
