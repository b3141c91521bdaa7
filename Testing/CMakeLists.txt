find_package(GTest REQUIRED)
include(GoogleTest)

function(add_suite program prefix)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900)
endfunction()

add_subdirectory(Core)
add_subdirectory(Benchmark)
if(NOT CUDADIFFUSION_HOST STREQUAL "None")
  add_subdirectory(Filter)
endif()
if(CUDADIFFUSION_HOST STREQUAL "ParaView")
  add_subdirectory(ParaView)
elseif(TARGET VTK::WrappingPythonCore)
  find_package(Python3 REQUIRED)
  add_test(NAME VTK.python COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/docs/examples/plain_vtk.py)
  set_tests_properties(VTK.python PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/${python_folder}
    PASS_REGULAR_EXPRESSION "Steps: 20")
endif()
