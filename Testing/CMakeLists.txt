find_package(GTest REQUIRED)
include(GoogleTest)

function(add_suite program prefix)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
    DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 900 ${ARGN})
endfunction()

# The CUDA half of a program that is linked to the simulated GPU, which must never be skipped.
function(add_simulated_suite program)
  add_suite(${program} Simulated ENVIRONMENT CUDADIFFUSION_REQUIRE_GPU=1 TEST_FILTER */CUDA)
endfunction()

# Adds the files, and has the linker send the calls of every function that they wrap to the wrappers.
function(add_wrappers program)
  target_sources(${program} PRIVATE ${ARGN})
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(STRINGS ${file} lines REGEX "^WRAP_?[A-Z]*\\(")
    foreach(line IN LISTS lines)
      if(line MATCHES "^[A-Z_]+\\(([A-Za-z_0-9]+)")
        # CUDA 12 renames some functions with macros.
        target_link_options(${program} PRIVATE LINKER:--wrap=${CMAKE_MATCH_1},--wrap=${CMAKE_MATCH_1}_v2)
      endif()
    endforeach()
  endforeach()
endfunction()

add_subdirectory(Core)
if(NOT CMAKE_CROSSCOMPILING) # it is compiled for the machine that builds it
  add_subdirectory(Benchmark)
endif()
add_subdirectory(Python)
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
