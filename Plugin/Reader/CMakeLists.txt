vtk_module_add_module(CudaDiffusion::Reader FORCE_STATIC CLASSES vtkSICudaDiffusionReader)
vtk_module_link(CudaDiffusion::Reader PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:project_warnings>)
