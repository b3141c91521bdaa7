find_package(OpenMP REQUIRED COMPONENTS CXX)

set(CUDADIFFUSION_PEER_ARCH native CACHE STRING "-march of the benchmark's plain loop")
mark_as_advanced(CUDADIFFUSION_PEER_ARCH)
set_source_files_properties(PlainLoop.cxx PROPERTIES
  COMPILE_OPTIONS "-O3;-march=${CUDADIFFUSION_PEER_ARCH}")

add_executable(Benchmark Cancel.cxx Cpu.cxx Job.cxx Main.cxx PlainLoop.cxx)
target_link_libraries(Benchmark PRIVATE test_support cuda_diffusion_static OpenMP::OpenMP_CXX)
if(CUDADIFFUSION_CUDA)
  target_sources(Benchmark PRIVATE Gpu.cxx OnDevice.cxx)
  target_compile_definitions(Benchmark PRIVATE BENCHMARK_CUDA)
  target_include_directories(Benchmark PRIVATE ${PROJECT_SOURCE_DIR}/CudaCore)
  target_link_libraries(Benchmark PRIVATE CUDA::cudart_static)
endif()
