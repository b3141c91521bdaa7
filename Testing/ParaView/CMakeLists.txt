find_package(MPI REQUIRED COMPONENTS C)

set(pvpython $<TARGET_FILE:ParaView::pvpython>)
set(mpirun ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(environment
  CUDADIFFUSION_PLUGIN=$<TARGET_FILE:CudaDiffusion>
  CUDADIFFUSION_BUILD=${PROJECT_BINARY_DIR}
  PYTHONDONTWRITEBYTECODE=1
  # Open MPI 4 and 5: run as root, as containers do, and with more ranks than cores.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

# add_script(name back end command... script)
function(add_script name backend)
  add_test(NAME ParaView.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(ParaView.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
    ENVIRONMENT "${environment};CUDADIFFUSION_BACKEND=${backend}")
endfunction()

foreach(backend CPU CUDA)
  foreach(topic data models resources)
    add_script(${topic}/${backend} ${backend} ${pvpython} --dr test_${topic}.py)
  endforeach()
  foreach(ranks 1 2 3 5)
    add_script(ranks.${ranks}/${backend} ${backend}
      ${mpirun} ${ranks} $<TARGET_FILE:ParaView::pvbatch> --dr --symmetric test_ranks.py)
  endforeach()
endforeach()

foreach(topic command docs install server state)
  add_script(${topic} CPU ${pvpython} --dr test_${topic}.py)
endforeach()
if(PARAVIEW_USE_QT)
  add_script(gui CPU ${pvpython} --dr test_gui.py)
endif()
