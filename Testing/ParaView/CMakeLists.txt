find_package(MPI REQUIRED COMPONENTS C)

set(pvpython $<TARGET_FILE:ParaView::pvpython>)
set(mpirun ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(environment
  CUDADIFFUSION_BUILD=${PROJECT_BINARY_DIR}
  PYTHONDONTWRITEBYTECODE=1
  # Open MPI 4 and 5: run as root, as containers do, and with more ranks than cores.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  # Ranks that spin while they wait would take the cores from the other tests.
  OMPI_MCA_mpi_yield_when_idle=1)

set(compiled_plugin $<TARGET_FILE:CudaDiffusion>)
set(python_plugin ${CMAKE_CURRENT_BINARY_DIR}/plugin/CudaDiffusion.py)
add_test(NAME ParaView.write-python-plugin
  COMMAND ${pvpython} --dr -m cudadiffusion.plugin ${CMAKE_CURRENT_BINARY_DIR}/plugin)
set_tests_properties(ParaView.write-python-plugin PROPERTIES FIXTURES_SETUP python_plugin
  ENVIRONMENT "${environment};PYTHONPATH=${PROJECT_BINARY_DIR}/${python_folder}")

# add_script(name back end command... script), for ${plugin}
function(add_script name backend)
  set(name ParaView.${plugin}.${name})
  if(backend STREQUAL "CUDA")
    set(guard ${PROJECT_SOURCE_DIR}/Testing/if-gpu)
  endif()
  add_test(NAME ${name} COMMAND ${guard} ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(variables ${environment} CUDADIFFUSION_BACKEND=${backend}
    CUDADIFFUSION_PLUGIN=${${plugin}_plugin} CUDADIFFUSION_OTHER_PLUGIN=${${other}_plugin})
  if(name MATCHES "python|state") # for the usercustomize.py that ParaView 5.11.0 needs
    list(APPEND variables PYTHONPATH=${CMAKE_CURRENT_BINARY_DIR}/plugin)
  endif()
  # An exception in an observer is only printed. The cost starts these before the short tests.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 COST 60
    FAIL_REGULAR_EXPRESSION "File \"[^\"]*/cudadiffusion/plugin/"
    FIXTURES_REQUIRED python_plugin ENVIRONMENT "${variables}")
endfunction()

set(plugins python compiled)
set(others compiled python)
foreach(plugin other IN ZIP_LISTS plugins others)
  foreach(backend CPU CUDA)
    foreach(topic data denoise heat models resources)
      add_script(${topic}/${backend} ${backend} ${pvpython} --dr test_${topic}.py)
    endforeach()
    foreach(ranks 1 2 3 5)
      add_script(ranks.${ranks}/${backend} ${backend}
        ${mpirun} ${ranks} $<TARGET_FILE:ParaView::pvbatch> --dr --symmetric test_ranks.py)
    endforeach()
  endforeach()
  add_script(display CPU ${PROJECT_SOURCE_DIR}/Tools/with-display ${pvpython} --dr test_display.py)
  set(topics reader server state)
  if(PARAVIEW_USE_QT)
    list(APPEND topics gui)
  endif()
  if(plugin STREQUAL "compiled")
    list(APPEND topics command docs install)
  endif()
  foreach(topic IN LISTS topics)
    add_script(${topic} CPU ${pvpython} --dr test_${topic}.py)
  endforeach()
endforeach()
foreach(topic models ranks.1 ranks.2 ranks.5)
  set_tests_properties(ParaView.python.${topic}/CPU PROPERTIES LABELS repeat)
endforeach()
