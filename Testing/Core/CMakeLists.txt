add_library(test_support STATIC Fixture.cxx Image.cxx Reference.cxx)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC cuda_diffusion_static GTest::gtest_main project_warnings)

add_executable(TestCore
  TestErrors.cxx TestExecution.cxx TestLarge.cxx TestLinear.cxx TestMemoryLimit.cxx TestModels.cxx
  TestPieces.cxx TestRandomWalk.cxx TestTiling.cxx TestTypes.cxx TestWalls.cxx)
target_include_directories(TestCore PRIVATE ${PROJECT_SOURCE_DIR}/CudaCore)
target_link_libraries(TestCore PRIVATE test_support)
add_suite(TestCore Core)

# The linker sends the core's calls of every function that these files wrap to their wrappers.
set(wrappers FaultyHost.cxx)
if(CUDADIFFUSION_CUDA)
  list(APPEND wrappers FaultyCuda.cxx)
endif()
add_executable(TestFaults TestFaults.cxx ${wrappers})
target_link_libraries(TestFaults PRIVATE test_support $<TARGET_NAME_IF_EXISTS:CUDA::toolkit>)
foreach(file IN LISTS wrappers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "^WRAP_?[A-Z]*\\(")
  foreach(line IN LISTS lines)
    if(line MATCHES "^[A-Z_]+\\(([A-Za-z_0-9]+)")
      # CUDA 12 renames some functions with macros.
      target_link_options(TestFaults PRIVATE LINKER:--wrap=${CMAKE_MATCH_1},--wrap=${CMAKE_MATCH_1}_v2)
    endif()
  endforeach()
endforeach()
add_suite(TestFaults Core)
