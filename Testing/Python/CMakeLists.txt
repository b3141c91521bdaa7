# Tools/test makes this environment. The system's Python has PyTorch, and an older NumPy.
set(python "${PROJECT_BINARY_DIR}/python/bin/python")
set(CUDADIFFUSION_TORCH_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with PyTorch, for the tests")

# add_python_script(name script interpreter variable...)
function(add_python_script name script interpreter)
  add_test(NAME Python.${name} COMMAND ${interpreter} test_${script}.py
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Python.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 COST 90
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${python_folder};${ARGN}")
endfunction()

foreach(backend CPU CUDA)
  add_python_script(arrays/${backend} arrays ${python} CUDADIFFUSION_BACKEND=${backend})
  add_python_script(batches/${backend} batches ${python} CUDADIFFUSION_BACKEND=${backend})
  add_python_script(steady/${backend} steady ${python} CUDADIFFUSION_BACKEND=${backend})
  add_python_script(labels/${backend} labels ${python} CUDADIFFUSION_BACKEND=${backend})
  add_python_script(heat/${backend} heat ${python} CUDADIFFUSION_BACKEND=${backend})
  add_python_script(tensors/${backend} tensors ${CUDADIFFUSION_TORCH_PYTHON}
    CUDADIFFUSION_BACKEND=${backend})
endforeach()
set(files files files_arrays files_dicom files_heat files_netcdf files_nrrd files_pictures
  files_tensors files_tiff files_zarr)
foreach(topic ${files} containers files_large images lazy options package schema)
  add_python_script(${topic} ${topic} ${python})
endforeach()
if(CUDADIFFUSION_HOST STREQUAL "ParaView") # with the system's own, older, file libraries
  foreach(topic ${files} options)
    add_python_script(${topic}/pvpython ${topic} ${python}
      CUDADIFFUSION_COMMAND=${PROJECT_BINARY_DIR}/bin/cuda-diffuse)
    set_tests_properties(Python.${topic}/pvpython PROPERTIES LABELS repeat)
  endforeach()
endif()
