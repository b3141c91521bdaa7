file(GLOB helper_sources CONFIGURE_DEPENDS vtkCudaDiffusion*.cxx)
file(GLOB helper_headers CONFIGURE_DEPENDS vtkCudaDiffusion*.h)
file(GLOB classes CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" vtkImageCuda*.h)
list(TRANSFORM classes REPLACE "\\.h$" "")

# Static in the plugin, which is then one file.
if(CUDADIFFUSION_HOST STREQUAL "ParaView")
  set(linkage FORCE_STATIC)
endif()

vtk_module_add_module(CudaDiffusion::Filters ${linkage}
  CLASSES ${classes}
  SOURCES ${helper_sources}
  PRIVATE_HEADERS ${helper_headers})
vtk_module_link(CudaDiffusion::Filters
  PRIVATE $<BUILD_INTERFACE:cuda_diffusion_static> $<BUILD_INTERFACE:project_warnings>)
