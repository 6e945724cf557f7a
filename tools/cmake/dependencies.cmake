# Everything but glibc is linked statically.

find_package(Threads REQUIRED)
foreach(header fmt/core.h toml++/toml.h CLI/CLI.hpp nlohmann/json.hpp xxhash.h Random123/philox.h utf8.h)
  string(MAKE_C_IDENTIFIER "PERDURE_HEADER_${header}" found)
  find_path(${found} ${header} PATH_SUFFIXES utf8cpp REQUIRED)
  include_directories(SYSTEM ${${found}})
endforeach()

find_path(PERDURE_HDF5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(PERDURE_HDF5 libhdf5.a PATH_SUFFIXES hdf5/serial REQUIRED)
find_path(PERDURE_PNG_INCLUDE png.h REQUIRED)
foreach(archive png sz aec z xxhash)
  find_library(PERDURE_ARCHIVE_${archive} lib${archive}.a REQUIRED)
endforeach()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libgomp.a
  OUTPUT_VARIABLE PERDURE_ARCHIVE_gomp OUTPUT_STRIP_TRAILING_WHITESPACE)

add_library(perdure_system_libraries INTERFACE)
target_link_libraries(perdure_system_libraries INTERFACE
  ${PERDURE_ARCHIVE_xxhash} ${PERDURE_ARCHIVE_gomp} Threads::Threads ${CMAKE_DL_LIBS})
set(PERDURE_STATIC_FLAGS -static-libstdc++ -static-libgcc)
target_link_options(perdure_system_libraries INTERFACE ${PERDURE_STATIC_FLAGS})
if(PERDURE_CUDA)
  target_link_libraries(perdure_system_libraries INTERFACE CUDA::cudart_static)
endif()
set_source_files_properties(runtime/device/threads.cpp
  PROPERTIES COMPILE_OPTIONS -fopenmp SKIP_PRECOMPILE_HEADERS ON)

add_library(perdure_file_libraries INTERFACE)
target_include_directories(perdure_file_libraries SYSTEM INTERFACE ${PERDURE_HDF5_INCLUDE})
set(PERDURE_FILE_ARCHIVES
  ${PERDURE_HDF5} ${PERDURE_ARCHIVE_png} ${PERDURE_ARCHIVE_sz} ${PERDURE_ARCHIVE_aec} ${PERDURE_ARCHIVE_z})
target_link_libraries(perdure_file_libraries INTERFACE ${PERDURE_FILE_ARCHIVES})
