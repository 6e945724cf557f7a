# Drops from the named list the GPU architectures that nvcc does not know. The last one then gets PTX for later cards.
# Perdure's own build includes this, and so does the installed package.

function(perdure_known_architectures list)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin REQUIRED)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listed)
  string(REGEX MATCHALL "[0-9]+" listed "${listed}")
  list(JOIN listed "|" listed)
  set(known ${${list}})
  list(FILTER known INCLUDE REGEX "^(${listed})([^0-9]|$)|^[a-z]")
  if(known AND NOT known STREQUAL "${${list}}")
    string(REGEX REPLACE "-real$" "" ${list} "${known}")
    set(${list} "${${list}}" PARENT_SCOPE)
  endif()
endfunction()
