vtk_module_add_module(CudaDiffusion::Proxy FORCE_STATIC
  CLASSES vtkSMCudaDiffusionProxy
  SOURCES vtkSMCudaDiffusionCancel.cxx vtkSMCudaDiffusionColors.cxx vtkSMCudaDiffusionDisplay.cxx
    vtkSMCudaDiffusionInput.cxx vtkSMCudaDiffusionSliders.cxx
  PRIVATE_HEADERS vtkSMCudaDiffusionClient.h)
vtk_module_link(CudaDiffusion::Proxy PRIVATE ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:project_warnings>)
