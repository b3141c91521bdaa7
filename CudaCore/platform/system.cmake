# What the build must know of the system.
if(WIN32) # with MinGW-w64
  set(system windows)
  # GCC spills AVX registers with aligned moves, and Windows aligns the stack to 16 bytes only.
  set(system_compile_options -Wa,-muse-unaligned-vector-move -DCDIFF_EXPORTS)
  # So that the DLL needs none of MinGW's.
  set(system_link_options -static)
  set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
else()
  set(system linux)
  set(system_compile_options)
  # OpenMP's threads and CUDA's outlive a call, so the code that they run must never be unloaded.
  set(system_link_options LINKER:-z,nodelete)
endif()
set(system_sources pages.c process.c quota.c)
list(TRANSFORM system_sources PREPEND platform/${system}/)
