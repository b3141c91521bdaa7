add_executable(TestFilter TestFilter.cxx)
target_link_libraries(TestFilter PRIVATE
  test_support CudaDiffusion::Filters VTK::CommonDataModel VTK::CommonMisc VTK::ImagingCore)
if(TARGET VTK::CommonImplicitArrays) # part of CommonCore from VTK 9.3 on
  target_link_libraries(TestFilter PRIVATE VTK::CommonImplicitArrays)
endif()
add_suite(TestFilter Filter)
