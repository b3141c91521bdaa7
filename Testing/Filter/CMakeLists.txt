add_library(filter_tests OBJECT TestFilter.cxx)
target_link_libraries(filter_tests PUBLIC
  test_support CudaDiffusion::Filters VTK::CommonDataModel VTK::CommonMisc VTK::ImagingCore)
if(TARGET VTK::CommonImplicitArrays) # part of CommonCore from VTK 9.3 on
  target_link_libraries(filter_tests PUBLIC VTK::CommonImplicitArrays)
endif()

add_executable(TestFilter)
target_link_libraries(TestFilter PRIVATE filter_tests cuda_diffusion_static)
add_suite(TestFilter Filter)

if(CUDADIFFUSION_HOST STREQUAL "ParaView") # where the filter is static, so its calls can be replaced
  add_executable(TestSimulatedFilter ${objects_without_gpu} $<TARGET_OBJECTS:simulated_gpu>)
  target_link_libraries(TestSimulatedFilter PRIVATE filter_tests)
  add_simulated_suite(TestSimulatedFilter)

  add_executable(TestFilterFaults)
  target_link_libraries(TestFilterFaults PRIVATE
    test_support cuda_diffusion_static CudaDiffusion::Filters VTK::CommonDataModel VTK::CommonMisc)
  add_wrappers(TestFilterFaults TestFilterFaults.cxx ${PROJECT_SOURCE_DIR}/Testing/Core/FaultyHost.cxx)
  # Otherwise VTK would use this copy of std::vector and the like, and its allocations would fail too.
  target_link_options(TestFilterFaults PRIVATE LINKER:--exclude-libs=ALL)
  add_suite(TestFilterFaults Filter)
endif()
