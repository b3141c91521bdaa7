# The package is its Python sources, the filters' XML and icons, and a copy of the core.
set(package "${PROJECT_BINARY_DIR}/${python_folder}/cudadiffusion")
file(GLOB resources CONFIGURE_DEPENDS
  "${PROJECT_SOURCE_DIR}/XML/CudaDiffusion.xml" "${PROJECT_SOURCE_DIR}/Plugin/*.svg")

add_shared_core(cuda_diffusion_python MODULE)
set_target_properties(cuda_diffusion_python PROPERTIES
  PREFIX lib OUTPUT_NAME cuda_diffusion LIBRARY_OUTPUT_DIRECTORY "${package}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cudadiffusion/*.py cudadiffusion/py.typed)
foreach(file IN LISTS sources resources)
  string(REGEX REPLACE "^.*/(Python/cudadiffusion|XML|Plugin)/" "${package}/" copy "${file}")
  add_custom_command(OUTPUT "${copy}" DEPENDS "${file}" COMMENT ""
    COMMAND ${CMAKE_COMMAND} -E copy "${file}" "${copy}" VERBATIM)
  list(APPEND copies "${copy}")
endforeach()
add_custom_target(python_package ALL DEPENDS ${copies})

install(DIRECTORY cudadiffusion DESTINATION ${python_folder} COMPONENT python
  PATTERN __pycache__ EXCLUDE)
install(FILES ${resources} DESTINATION ${python_folder}/cudadiffusion COMPONENT python)
install(TARGETS cuda_diffusion_python DESTINATION ${python_folder}/cudadiffusion COMPONENT python)

if(CUDADIFFUSION_HOST STREQUAL "ParaView")
  configure_file(cuda-diffuse.py "${PROJECT_BINARY_DIR}/bin/cuda-diffuse" COPYONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/cuda-diffuse" DESTINATION bin)
  # Tools/setup makes this folder.
  install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/python3/file-libraries" DESTINATION lib/python3
    OPTIONAL MESSAGE_NEVER USE_SOURCE_PERMISSIONS)
endif()
