# Every GPU that this nvcc knows must find code or PTX in the build, and the cards of desktops and data
# centres must find code. Takes NVCC, and BUILT: CMake's architectures, with commas between them.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND ${NVCC} --list-gpu-code OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[0-9]+" known "${text}")
string(REGEX MATCHALL "[0-9]+" code "${BUILT}")
string(REGEX REPLACE "[0-9]+-real" "" ptx "${BUILT}")
string(REGEX MATCHALL "[0-9]+" ptx "${ptx}")
list(GET ptx 0 oldest_ptx)
set(embedded 87 88 101 110) # which run only code of their own
foreach(gpu IN LISTS known)
  math(EXPR first_of_its_major "${gpu} / 10 * 10")
  if(gpu IN_LIST embedded AND gpu LESS oldest_ptx)
    message(SEND_ERROR "sm_${gpu} has neither code nor PTX")
  elseif(gpu GREATER_EQUAL 75 AND NOT (gpu IN_LIST embedded OR gpu IN_LIST code OR first_of_its_major IN_LIST code))
    message(SEND_ERROR "sm_${gpu} has no code")
  endif()
endforeach()
