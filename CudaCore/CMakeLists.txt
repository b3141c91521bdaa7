# The core is compiled once, as objects, for a static library (the plugin and the tests) and shared
# ones (for C programs and for Python).

add_library(core_options INTERFACE)
target_include_directories(core_options INTERFACE . include)
target_compile_definitions(core_options INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
# No contraction, so that the bits do not depend on how a loop was vectorised. The other two flags
# let loops with selects and square roots vectorise, and leave NaN and infinity as they are.
target_compile_options(core_options INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math;${system_compile_options}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false>")
target_link_libraries(core_options INTERFACE OpenMP::OpenMP_C project_warnings)

set(core_objects)
function(add_core_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PRIVATE core_options)
  set_target_properties(${name} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF CUDA_STANDARD 17 POSITION_INDEPENDENT_CODE ON
    C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  set(core_objects ${core_objects} $<TARGET_OBJECTS:${name}> PARENT_SCOPE)
endfunction()

set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND CUDADIFFUSION_X86_VARIANTS)
  list(APPEND isas avx2 avx512)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mprefer-vector-width=512)
  target_compile_definitions(core_options INTERFACE CD_X86_VARIANTS)
endif()

foreach(bits 32 64)
  foreach(isa IN LISTS isas)
    add_core_objects(core_loops_${bits}_${isa} backends/cpu/tile_launch.c backends/cpu/level_launch.c backends/cpu/patch_groups.c
      backends/cpu/rivals.c backends/cpu/convolve.c backends/cpu/sum.c backends/cpu/sweep.c backends/cpu/chebyshev.c backends/staging/copy.c)
    target_compile_definitions(core_loops_${bits}_${isa} PRIVATE CD_REAL_BITS=${bits} CD_ISA=${isa})
    target_compile_options(core_loops_${bits}_${isa} PRIVATE ${${isa}_flags})
  endforeach()
endforeach()
set_source_files_properties(backends/cpu/convolve.c backends/cpu/patch_groups.c
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
# GCC would merge two turns of the loop over taps, and then vectorise neither.
set_source_files_properties(backends/cpu/rivals.c PROPERTIES COMPILE_OPTIONS -fno-loop-unroll-and-jam)

file(GLOB_RECURSE host_sources CONFIGURE_DEPENDS
  api/*.c filters/*.c solvers/*.c operators/*.c runtime/*.c grid/*.c)
add_core_objects(core_host ${host_sources}
  backends/cpu/backend.c backends/cuda/launch_config.c backends/staging/copy_batch.c
  platform/memory.c platform/status.c ${system_sources})
set_source_files_properties(api/api.c PROPERTIES COMPILE_DEFINITIONS CD_VERSION="${PROJECT_VERSION}")
set(core_libraries OpenMP::OpenMP_C Threads::Threads m)

# The tests join these to a simulated GPU.
set(cuda_host_sources backend.c device.c device_copy.c launcher.c ring.c unified.c)
list(TRANSFORM cuda_host_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/backends/cuda/)
set(cuda_host_sources ${cuda_host_sources} PARENT_SCOPE)
set(objects_without_gpu ${core_objects} PARENT_SCOPE)

if(CUDADIFFUSION_CUDA)
  set(kernel_sources chebyshev.cu convert.cu convolve.cu level_launch.cu march.cu patch_groups.cu rivals.cu
    scatter.cu sum.cu tile_launch.cu window.cu)
  list(TRANSFORM kernel_sources PREPEND backends/cuda/)
  foreach(bits 32 64)
    add_core_objects(core_kernels_${bits} ${kernel_sources})
    target_compile_definitions(core_kernels_${bits} PRIVATE CD_REAL_BITS=${bits})
  endforeach()
  add_core_objects(core_gpu ${cuda_host_sources})
  target_link_libraries(core_gpu PRIVATE CUDA::toolkit)
  # The launch stubs that nvcc writes guard their statics with a function of the C++ runtime.
  list(APPEND core_libraries CUDA::cudart_static stdc++)
else()
  add_core_objects(core_gpu backends/cuda/absent.c)
endif()

add_library(cuda_diffusion_static STATIC ${core_objects})
target_include_directories(cuda_diffusion_static INTERFACE include)
target_link_libraries(cuda_diffusion_static PRIVATE ${core_libraries})
set_target_properties(cuda_diffusion_static PROPERTIES LINKER_LANGUAGE C)
target_link_options(cuda_diffusion_static INTERFACE ${system_link_options})

# All of the core, showing only its public functions.
function(add_shared_core name kind)
  get_target_property(objects cuda_diffusion_static SOURCES)
  get_target_property(libraries cuda_diffusion_static LINK_LIBRARIES)
  add_library(${name} ${kind} ${objects})
  target_link_libraries(${name} PRIVATE ${libraries})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  target_link_options(${name} PRIVATE $<TARGET_PROPERTY:cuda_diffusion_static,INTERFACE_LINK_OPTIONS>
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
endfunction()

add_shared_core(cuda_diffusion SHARED)
# Raise SOVERSION in a release that changes the layout of a struct.
set_target_properties(cuda_diffusion PROPERTIES SOVERSION 2 EXPORT_NAME Core)
target_include_directories(cuda_diffusion INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(CMakePackageConfigHelpers)
# The source of a program for any earlier release still compiles.
write_basic_package_version_file(CudaDiffusionConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH pkgconfig_to_include
  "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cuda_diffusion.pc.in cuda_diffusion.pc @ONLY)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/CudaDiffusion)
install(TARGETS cuda_diffusion EXPORT CudaDiffusionCore)
install(FILES include/cuda_diffusion.h TYPE INCLUDE)
install(EXPORT CudaDiffusionCore NAMESPACE CudaDiffusion:: FILE CudaDiffusionConfig.cmake
  DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/CudaDiffusionConfigVersion.cmake
  DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cuda_diffusion.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
