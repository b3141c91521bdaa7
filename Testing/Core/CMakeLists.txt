add_library(test_support STATIC Fixture.cxx Image.cxx Reference.cxx)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC cuda_diffusion_static GTest::gtest_main project_warnings)

add_executable(TestCore
  TestErrors.cxx TestExecution.cxx TestLarge.cxx TestLinear.cxx TestMemoryLimit.cxx TestModels.cxx TestPieces.cxx
  TestTiling.cxx TestTypes.cxx TestWalls.cxx)
target_include_directories(TestCore PRIVATE ${PROJECT_SOURCE_DIR}/CudaCore)
target_link_libraries(TestCore PRIVATE test_support)
gtest_discover_tests(TestCore TEST_PREFIX Core. NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
  PROPERTIES TIMEOUT 600)
