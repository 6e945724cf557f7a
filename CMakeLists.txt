cmake_minimum_required(VERSION 3.22)
project(Perdure VERSION 0.2.0 LANGUAGES C CXX)

include(tools/cmake/toolchain.cmake)
include(tools/cmake/dependencies.cmake)

# Each floor is one archive, which links only the floor below it.
function(perdure_floor floor)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${floor}/*.cpp ${floor}/*.cu)
  if(NOT PERDURE_CUDA)
    list(FILTER sources EXCLUDE REGEX "/${floor}/(.*/)?cuda/[^/]*$")
  endif()
  perdure_kernel_sources(${sources})
  add_library(perdure_${floor} STATIC ${sources})
  target_link_libraries(perdure_${floor} PUBLIC ${ARGN} PRIVATE perdure_warnings)
  perdure_unite(perdure_${floor})
endfunction()

perdure_floor(runtime perdure_options perdure_system_libraries)
perdure_floor(physics perdure_runtime)
perdure_floor(io perdure_physics perdure_file_libraries)
perdure_precompile(perdure_runtime)
target_precompile_headers(perdure_physics REUSE_FROM perdure_runtime)
target_precompile_headers(perdure_io REUSE_FROM perdure_runtime)
set_source_files_properties(io/output/trajectory/h5md_layout.cpp
  PROPERTIES COMPILE_DEFINITIONS PERDURE_VERSION="${PROJECT_VERSION}")

# Most tests spend their time in these loops, which are quick to optimise.
if(PERDURE_SANITIZE)
  set_source_files_properties(physics/library/pairs/lj.cu physics/loops/pair_batch.cpp physics/loops/chunk_sums.cpp
    physics/neighbors/cpu_build.cpp
    PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
endif()

add_subdirectory(tools)

option(PERDURE_TESTS "Build the unit tests, and check the one-definition rule" ON)
if(PERDURE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(tools/cmake/one_definition.cmake)
endif()
