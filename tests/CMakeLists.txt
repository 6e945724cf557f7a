find_package(GTest REQUIRED)
include(GoogleTest)

add_library(allocation_counter MODULE tools/preload/allocation_counter.c)
set_target_properties(allocation_counter PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# Holds the precompiled headers of all the test programs.
add_library(test_headers OBJECT support/empty.cpp)
target_link_libraries(test_headers PRIVATE perdure_runtime perdure_warnings GTest::gmock)
target_compile_options(test_headers PRIVATE -O0)
perdure_precompile(test_headers gmock/gmock.h)

# Each folder of *_test.cpp and *_test.cu files is one program: tests/io/input gives io_input_test.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp *_test.cu)
perdure_kernel_sources(${sources})
foreach(source IN LISTS sources)
  get_filename_component(folder ${source} DIRECTORY)
  string(REGEX MATCH "^[a-z]+" floor ${folder})
  string(REPLACE "/" "_" program ${folder}_test)
  if(NOT TARGET ${program})
    add_executable(${program})
    set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    target_link_libraries(${program} PRIVATE perdure_${floor} perdure_warnings GTest::gmock GTest::gtest_main)
    target_compile_options(${program} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
    target_precompile_headers(${program} REUSE_FROM test_headers)
    gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST)
  endif()
  target_sources(${program} PRIVATE ${source})
  perdure_unite(${program})
endforeach()

# Kernels register themselves, so nothing refers to their object files.
target_link_options(physics_step_test PRIVATE "LINKER:--whole-archive,$<TARGET_FILE:perdure_physics>,--no-whole-archive")

# Preloaded into the engine by the tests in chaos/.
add_library(file_faults MODULE chaos/file_faults.cpp)
set_target_properties(file_faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(file_faults PRIVATE -U_FORTIFY_SOURCE)
target_link_libraries(file_faults PRIVATE perdure_warnings ${CMAKE_DL_LIBS})
