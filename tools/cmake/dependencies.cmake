# Everything but glibc is linked statically, and HDF5 too where it has an archive that links.

find_package(Threads REQUIRED)
foreach(header fmt/core.h toml++/toml.h CLI/CLI.hpp nlohmann/json.hpp xxhash.h utf8.h expat.h)
  string(MAKE_C_IDENTIFIER "PERDURE_HEADER_${header}" found)
  find_path(${found} ${header} PATH_SUFFIXES utf8cpp)
  if(NOT ${found})
    message(FATAL_ERROR "There is no ${header}. Build with tools/setup.sh and tools/build.sh, which need no root.")
  endif()
  include_directories(SYSTEM ${${found}})
endforeach()

find_path(PERDURE_PNG_INCLUDE png.h REQUIRED)
foreach(archive png z xxhash expat)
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

# HDF5's libraries come from the prefix of its header, so that two installations are never mixed.
find_path(PERDURE_HDF5_INCLUDE hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
string(REGEX REPLACE "/include(/hdf5/serial)?/?$" "" prefix ${PERDURE_HDF5_INCLUDE})
set(beside_header NO_DEFAULT_PATH PATH_SUFFIXES hdf5/serial
  PATHS ${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${prefix}/lib64 ${prefix}/lib)
foreach(archive hdf5 sz aec)
  find_library(PERDURE_ARCHIVE_${archive} lib${archive}.a ${beside_header})
endforeach()
set(szip_archives ${PERDURE_ARCHIVE_sz} ${PERDURE_ARCHIVE_aec})
set(szip_sources "")
if(NOT PERDURE_ARCHIVE_sz OR NOT PERDURE_ARCHIVE_aec)
  set(szip_archives "")
  set(szip_sources ${CMAKE_CURRENT_LIST_DIR}/no_szip.c)
endif()

# Some archives refer to their S3 driver, and so to curl.
if(PERDURE_ARCHIVE_hdf5 AND NOT DEFINED PERDURE_HDF5_IS_STATIC)
  file(WRITE ${PROJECT_BINARY_DIR}/hdf5_probe.c "int H5open(void);\nint main(void) { return H5open(); }\n")
  try_compile(PERDURE_HDF5_IS_STATIC ${PROJECT_BINARY_DIR} SOURCES ${PROJECT_BINARY_DIR}/hdf5_probe.c ${szip_sources}
    LINK_LIBRARIES ${PERDURE_ARCHIVE_hdf5} ${szip_archives} ${PERDURE_ARCHIVE_z} Threads::Threads m ${CMAKE_DL_LIBS})
endif()

add_library(perdure_file_libraries INTERFACE)
target_include_directories(perdure_file_libraries SYSTEM INTERFACE ${PERDURE_HDF5_INCLUDE})
set(PERDURE_FILE_ARCHIVES ${PERDURE_ARCHIVE_expat} ${PERDURE_ARCHIVE_png} ${PERDURE_ARCHIVE_z})
if(PERDURE_HDF5_IS_STATIC)
  list(PREPEND PERDURE_FILE_ARCHIVES ${PERDURE_ARCHIVE_hdf5} ${szip_archives})
  if(szip_sources)
    add_library(perdure_no_szip STATIC ${szip_sources})
    set(PERDURE_NO_SZIP perdure_no_szip)
  endif()
else()
  find_library(PERDURE_SHARED_HDF5 hdf5 ${beside_header} REQUIRED)
  get_filename_component(folder ${PERDURE_SHARED_HDF5} DIRECTORY)
  set(PERDURE_SHARED_LINK ${PERDURE_SHARED_HDF5} -Wl,-rpath,${folder})
endif()
target_link_libraries(perdure_file_libraries INTERFACE ${PERDURE_FILE_ARCHIVES} ${PERDURE_NO_SZIP} ${PERDURE_SHARED_LINK})
