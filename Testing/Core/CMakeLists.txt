find_package(OpenMP REQUIRED COMPONENTS CXX)
set(core ${PROJECT_SOURCE_DIR}/CudaCore)

add_library(test_support STATIC Fixture.cxx Image.cxx Noisy.cxx Reference.cxx ReferenceLinks.cxx
  Scenarios.cxx)
target_include_directories(test_support PUBLIC . ${core}/include)
target_link_libraries(test_support PUBLIC GTest::gtest_main project_warnings)

add_library(core_tests OBJECT
  TestArrays.cxx TestBlocks.cxx TestDenoise.cxx TestDenoiseDetail.cxx
  TestEnhancing.cxx TestErrors.cxx TestExecution.cxx
  TestHeat.cxx TestNoiseModel.cxx TestSteady.cxx TestTortuosity.cxx TestLattices.cxx TestHardMedia.cxx
  TestTransient.cxx
  TestLarge.cxx TestLinear.cxx TestMemoryLimit.cxx TestShortcuts.cxx TestModels.cxx TestNoData.cxx
  TestPieces.cxx TestProcess.cxx TestProperties.cxx TestRandomWalk.cxx TestRecipes.cxx
  TestSharedEdges.cxx TestTensors.cxx TestThreshold.cxx TestTypes.cxx TestWalls.cxx)
add_library(fault_tests OBJECT TestFaults.cxx)
# Optimising the cases takes longer than it saves, above all under the sanitizers.
target_compile_options(core_tests PRIVATE $<IF:$<CONFIG:Release>,-O1,-O0>)
target_link_libraries(core_tests PUBLIC test_support)
target_link_libraries(fault_tests PUBLIC test_support)

add_executable(TestCore TestNode.cxx TestSettings.cxx)
target_include_directories(TestCore PRIVATE ${core})
target_link_libraries(TestCore PRIVATE core_tests cuda_diffusion_static OpenMP::OpenMP_CXX)
add_suite(TestCore Core)

add_executable(TestFaults)
target_link_libraries(TestFaults PRIVATE fault_tests cuda_diffusion_static)
add_wrappers(TestFaults FaultyHost.cxx)
add_suite(TestFaults Core)

if(CUDADIFFUSION_CUDA)
  target_sources(TestCore PRIVATE TestDevice.cxx TestLaunchConfig.cxx)
  target_link_libraries(TestCore PRIVATE CUDA::toolkit)
  target_link_libraries(TestFaults PRIVATE CUDA::toolkit)
  add_wrappers(TestFaults FaultyCuda.cxx)
  list(JOIN all_architectures , built)
  add_test(NAME Core.Architectures COMMAND ${CMAKE_COMMAND} -DNVCC=${CMAKE_CUDA_COMPILER}
    -DBUILT=${built} -P ${CMAKE_CURRENT_SOURCE_DIR}/Architectures.cmake)
endif()

# The CUDA half of the same tests, on a simulated GPU.
add_library(simulated_gpu OBJECT ${cuda_host_sources} Simulated/Kernels.cxx Simulated/Runtime.cxx)
target_include_directories(simulated_gpu PRIVATE Simulated)
target_link_libraries(simulated_gpu PRIVATE core_options)
add_library(simulated_core STATIC ${objects_without_gpu})
target_include_directories(simulated_core INTERFACE Simulated)
target_link_libraries(simulated_core PRIVATE simulated_gpu)

add_executable(TestSimulated TestDevice.cxx Simulated/TestMachines.cxx)
target_link_libraries(TestSimulated PRIVATE core_tests simulated_core)
add_simulated_suite(TestSimulated)

add_executable(TestSimulatedFaults)
target_link_libraries(TestSimulatedFaults PRIVATE fault_tests simulated_core)
add_wrappers(TestSimulatedFaults FaultyCuda.cxx FaultyHost.cxx)
add_simulated_suite(TestSimulatedFaults)

add_executable(Unload Unload.c)
target_include_directories(Unload PRIVATE ${core}/include)
target_link_libraries(Unload PRIVATE ${CMAKE_DL_LIBS} project_warnings)
add_test(NAME Core.Unload COMMAND Unload $<TARGET_FILE:cuda_diffusion>)
