add_library(test_support STATIC Fixture.cxx Image.cxx Reference.cxx)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC cuda_diffusion_static GTest::gtest_main project_warnings)

add_executable(TestCore
  TestErrors.cxx TestExecution.cxx TestLarge.cxx TestLinear.cxx TestMemoryLimit.cxx TestModels.cxx
  TestPieces.cxx TestRandomWalk.cxx TestTiling.cxx TestTypes.cxx TestWalls.cxx)
target_include_directories(TestCore PRIVATE ${PROJECT_SOURCE_DIR}/CudaCore)
target_link_libraries(TestCore PRIVATE test_support)
add_suite(TestCore Core)

add_executable(TestFaults TestFaults.cxx)
target_link_libraries(TestFaults PRIVATE test_support $<TARGET_NAME_IF_EXISTS:CUDA::toolkit>)
add_wrappers(TestFaults FaultyHost.cxx)
if(CUDADIFFUSION_CUDA)
  add_wrappers(TestFaults FaultyCuda.cxx)
endif()
add_suite(TestFaults Core)
