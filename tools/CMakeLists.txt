file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)

# Files that the program holds, since a user's engine may lie anywhere.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS templates/slurm.sh build/config_schema.json
  ../runtime/ranks/mpi_shim.c)
file(READ ../runtime/ranks/mpi_shim.c mpi_shim_source)
file(READ templates/slurm.sh slurm_template)
file(READ build/config_schema.json config_schema)
file(CONFIGURE OUTPUT held_files.cpp @ONLY CONTENT [[
namespace perdure::engine {
extern const char* const slurm_template = R"file(@slurm_template@)file";
extern const char* const mpi_shim_source = R"file(@mpi_shim_source@)file";
extern const char* const config_schema = R"file(@config_schema@)file";
}
]])

add_library(perdure_tools STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/held_files.cpp)
target_link_libraries(perdure_tools PUBLIC perdure_io PRIVATE perdure_warnings)
target_include_directories(perdure_tools SYSTEM PRIVATE ${PERDURE_PNG_INCLUDE})
target_precompile_headers(perdure_tools REUSE_FROM perdure_runtime)
# Much of these sources' compile time goes into the same strings and containers, which a batch makes only once.
perdure_unite(perdure_tools ${PERDURE_TOOLS_BATCH})
target_compile_definitions(perdure_tools PRIVATE PERDURE_VERSION="${PROJECT_VERSION}")

# Kernels and commands register themselves, so nothing refers to their object files.
add_executable(perdure main.cpp)
target_link_libraries(perdure PRIVATE perdure_warnings
  -Wl,--whole-archive $<TARGET_FILE:perdure_tools> $<TARGET_FILE:perdure_physics> $<TARGET_FILE:perdure_io>
  -Wl,--no-whole-archive perdure_tools)

# The same entry point, for users' engines.
add_library(perdure_main STATIC main.cpp)
target_link_libraries(perdure_main PRIVATE perdure_options perdure_warnings)
add_dependencies(perdure perdure_main)

configure_file(perdure-loop ${PROJECT_BINARY_DIR}/bin/perdure-loop COPYONLY)
include(cmake/sdk.cmake)
include(cmake/package.cmake)
