# From Debian 13 on, the CMake files of ParaView and VTK name X.so for Python modules that are
# installed as X.cpython-*.so, so find_package fails as it checks that they exist. Nothing here links
# to those modules, so this takes them off the list of targets that an export file checks.
function(skip_check_of_python_modules variable access value file)
  if(access STREQUAL "MODIFIED_ACCESS" AND file MATCHES "Python[A-Za-z]*-targets-[^/]*$")
    unset(${variable} PARENT_SCOPE)
  endif()
endfunction()

variable_watch(_cmake_import_check_targets skip_check_of_python_modules)
