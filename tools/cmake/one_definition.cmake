# Makes the build fail if a name is defined twice, which breaks the one-definition rule. Two checks do so:
# unique_types.cmake reads every file for types, and the compiler reads all headers together for everything else.

set(patterns "")
foreach(floor runtime physics io tools)
  list(APPEND patterns ${floor}/*.hpp)
endforeach()
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
list(FILTER headers EXCLUDE REGEX "/cuda/")
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN headers "" includes)
# As in a build without CUDA, where the loops are plain C++.
file(CONFIGURE OUTPUT all_headers.cpp CONTENT "#undef PERDURE_CUDA\n#define PERDURE_CUDA 0\n${includes}")

add_library(all_headers OBJECT ${PROJECT_BINARY_DIR}/all_headers.cpp)
target_link_libraries(all_headers PRIVATE perdure_io perdure_warnings)
target_precompile_headers(all_headers REUSE_FROM perdure_runtime)

add_custom_target(unique_types ALL
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_LIST_DIR}/unique_types.cmake
  COMMENT "Checking that no two types share a name" VERBATIM)
