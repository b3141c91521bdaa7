set(helpers Animation Arrays Block Communicator Failure Hierarchy Progress Runner)
list(TRANSFORM helpers PREPEND vtkCudaDiffusion)
list(TRANSFORM helpers APPEND .cxx OUTPUT_VARIABLE helper_sources)
list(TRANSFORM helpers APPEND .h OUTPUT_VARIABLE helper_headers)

file(GLOB classes CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" vtkImageCuda*.h)
list(TRANSFORM classes REPLACE "\\.h$" "")

# Static in the plugin, which is then one file.
if(CUDADIFFUSION_HOST STREQUAL "ParaView")
  set(linkage FORCE_STATIC)
endif()

vtk_module_add_module(CudaDiffusion::Filters ${linkage}
  CLASSES ${classes}
  SOURCES ${helper_sources}
  PRIVATE_HEADERS ${helper_headers} vtkCudaDiffusionArrayNames.h vtkCudaDiffusionSettingVisitor.h)
vtk_module_link(CudaDiffusion::Filters
  PRIVATE $<BUILD_INTERFACE:cuda_diffusion_static> $<BUILD_INTERFACE:project_warnings>)
