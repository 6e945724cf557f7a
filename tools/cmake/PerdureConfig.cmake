# find_package(Perdure) gives:
#   perdure_add_engine(NAME HEADER...)   a program with these kernels and all the built-in ones; also takes --lenient
#   Perdure::kernel                      the include folders, and the flags that keep the bits the same
#   Perdure::perdure                     the plain engine
# Everything is read from the recipe that `perdure build` follows too.

if(TARGET Perdure::kernel)
  return()
endif()
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/exact_flags.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/architectures.cmake")

get_filename_component(_perdure_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
# Sets _perdure_KEY to the recipe's values, each after the given text.
function(_perdure_read key before)
  file(STRINGS "${_perdure_prefix}/lib/perdure/recipe.txt" values REGEX "^${key} " ENCODING UTF-8)
  list(TRANSFORM values REPLACE "^${key} (.*)$" "\\1")
  list(TRANSFORM values PREPEND "${before}")
  set(_perdure_${key} "${values}" PARENT_SCOPE)
endfunction()
foreach(key nvcc cuda_version architecture flag cxx_flag cuda_flag link_flag)
  _perdure_read(${key} "")
endforeach()
foreach(key program include system_include whole_archive archive cuda_runtime)
  _perdure_read(${key} "${_perdure_prefix}/")
endforeach()

enable_language(CXX)
if(_perdure_nvcc)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND IS_ABSOLUTE "${_perdure_nvcc}" AND EXISTS "${_perdure_nvcc}")
    set(CMAKE_CUDA_COMPILER "${_perdure_nvcc}")
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    perdure_known_architectures(_perdure_architecture)
    set(CMAKE_CUDA_ARCHITECTURES "${_perdure_architecture}" CACHE STRING "GPU architectures")
  endif()
  enable_language(CUDA)
  string(REGEX REPLACE "\\..*" "" _perdure_major ${_perdure_cuda_version})
  if(NOT CMAKE_CUDA_COMPILER_VERSION MATCHES "^${_perdure_major}\\." OR CMAKE_CUDA_COMPILER_VERSION VERSION_LESS _perdure_cuda_version)
    list(APPEND _perdure_archive ${_perdure_cuda_runtime})
    set_property(GLOBAL PROPERTY PERDURE_CUDA_RUNTIME None)
  else()
    set_property(GLOBAL PROPERTY PERDURE_CUDA_RUNTIME Static)
  endif()
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # unknown to CMake before 3.25.2
endif()

add_executable(Perdure::perdure IMPORTED)
set_target_properties(Perdure::perdure PROPERTIES IMPORTED_LOCATION "${_perdure_program}")

add_library(Perdure::kernel INTERFACE IMPORTED)
target_include_directories(Perdure::kernel INTERFACE ${_perdure_include} ${_perdure_system_include})
target_compile_features(Perdure::kernel INTERFACE cxx_std_20)
target_compile_options(Perdure::kernel INTERFACE ${_perdure_flag}
  "$<$<COMPILE_LANGUAGE:CXX>:${_perdure_cxx_flag}>" "$<$<COMPILE_LANGUAGE:CUDA>:${_perdure_cuda_flag}>")

add_library(Perdure::engine_parts INTERFACE IMPORTED)
target_link_libraries(Perdure::engine_parts INTERFACE
  -Wl,--whole-archive ${_perdure_whole_archive} -Wl,--no-whole-archive ${_perdure_archive} ${_perdure_link_flag})
set_target_properties(Perdure::engine_parts PROPERTIES PERDURE_UNIT_ENDING .cpp)
if(_perdure_nvcc)
  set_target_properties(Perdure::engine_parts PROPERTIES PERDURE_UNIT_ENDING .cu)
endif()

function(perdure_add_engine name)
  set(lenient ${ARGN})
  list(FILTER lenient INCLUDE REGEX "^--lenient$")
  list(REMOVE_ITEM ARGN --lenient)
  if(NOT ARGN)
    message(FATAL_ERROR "perdure_add_engine(${name}) needs at least one header")
  endif()
  perdure_refuse_inexact_flags(${name})

  get_target_property(ending Perdure::engine_parts PERDURE_UNIT_ENDING)
  set(folders "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
  set(unit_folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.units")
  file(MAKE_DIRECTORY "${unit_folder}")
  set(units "")
  foreach(header IN LISTS ARGN)
    get_filename_component(header "${header}" ABSOLUTE)
    string(MD5 key "${header}")
    set(unit "${unit_folder}/${key}${ending}")
    if(NOT unit IN_LIST units)
      list(APPEND units "${unit}")
      add_custom_command(OUTPUT "${unit}"
        COMMAND Perdure::perdure build --emit-source ${lenient} "${header}" -o "${unit}" "-I;$<JOIN:${folders},;-I;>"
        DEPENDS "${header}" "$<TARGET_FILE:Perdure::perdure>" DEPFILE "${unit}.d"
        COMMENT "Hashing ${header}" COMMAND_EXPAND_LISTS VERBATIM)
    endif()
  endforeach()

  add_executable(${name} ${units})
  target_link_libraries(${name} PRIVATE Perdure::kernel Perdure::engine_parts)
  get_property(runtime GLOBAL PROPERTY PERDURE_CUDA_RUNTIME)
  set_target_properties(${name} PROPERTIES CUDA_RUNTIME_LIBRARY "${runtime}" CUDA_STANDARD 20 CUDA_EXTENSIONS OFF
    CXX_EXTENSIONS OFF)
endfunction()
