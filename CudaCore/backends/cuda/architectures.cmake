# Decides whether to build the CUDA back end, and for which architectures.
set(CUDADIFFUSION_CARDS All CACHE STRING "The GPUs to build for, such as 86;90, or All")
find_package(CUDAToolkit 12 QUIET)

# Code runs on the later desktop cards of its major version. Jetsons (sm_87, sm_110) and cards that
# are newer than these compile sm_80's PTX on first use.
set(all_architectures 75-real 80 90-real)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND all_architectures 100-real 120-real)
endif()

# For each card, its own architecture, or sm_80's PTX if the card is newer than the toolkit. A card
# before sm_75 gets none.
function(find_architectures cards result)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  foreach(card IN LISTS cards)
    if(card GREATER_EQUAL 75 AND known MATCHES "sm_${card}\n")
      list(APPEND found ${card})
    elseif(card GREATER 80)
      list(APPEND found 80-virtual)
    endif()
  endforeach()
  list(REMOVE_DUPLICATES found)
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

set(architectures ${all_architectures})
if(CUDAToolkit_FOUND AND NOT CUDADIFFUSION_CARDS STREQUAL "All")
  find_architectures("${CUDADIFFUSION_CARDS}" architectures)
endif()
if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}" CACHE STRING "CUDA architectures")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}")
endif()

# Unless the user has chosen, this is decided anew each time, since the cards may have changed.
if(NOT DEFINED CUDADIFFUSION_CUDA)
  set(CUDADIFFUSION_CUDA OFF)
  if(NOT CUDAToolkit_FOUND)
    message(STATUS "No CUDA Toolkit of version 12 or later: building for the CPU alone")
  elseif(CMAKE_CUDA_ARCHITECTURES STREQUAL "")
    message(STATUS "No GPU of sm_75 or later: building for the CPU alone")
  else()
    set(CUDADIFFUSION_CUDA ON)
  endif()
endif()

if(CUDADIFFUSION_CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL "")
    set(CMAKE_CUDA_ARCHITECTURES ${all_architectures})
  endif()
  if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}") # it need not be on the PATH
  endif()
  enable_language(CUDA)
  message(STATUS "Building the CUDA back end for ${CMAKE_CUDA_ARCHITECTURES}")
endif()
