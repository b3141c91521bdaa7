# Every GPU that this nvcc knows must find code or PTX in the library, and the cards of desktops and
# data centres must find code. Takes LIBRARY and TOOLS, the toolkit's folder of programs.
cmake_minimum_required(VERSION 3.22)

function(list_architectures result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "sm_[0-9]+" found "${text}")
  list(TRANSFORM found REPLACE sm_ "")
  list(SORT found COMPARE NATURAL)
  set(${result} ${found} PARENT_SCOPE)
endfunction()

list_architectures(known ${TOOLS}/nvcc --list-gpu-code)
list_architectures(code ${TOOLS}/cuobjdump --list-elf ${LIBRARY})
list_architectures(ptx ${TOOLS}/cuobjdump --list-ptx ${LIBRARY})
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
