# Fails if two files define a type of the same name: cmake -DROOT=<checkout> -P unique_types.cmake
# Compilers and linkers accept that in silence, and then one type's inline functions run on the other's data.
# It relies on clang-format, which indents no namespace and ends each with a comment.

cmake_minimum_required(VERSION 3.22)

set(opening "^namespace ([A-Za-z0-9_:]*) ?{$")
set(closing "^}  // namespace")
set(definition "^(struct|class|union|enum class|enum) (alignas\\([^)]*\\) )?([A-Za-z0-9_]+) [{:f]")

set(patterns "")
foreach(folder runtime physics io tools)
  list(APPEND patterns ${ROOT}/${folder}/*.[ch]pp ${ROOT}/${folder}/*.cu ${ROOT}/${folder}/*.cuh)
endforeach()
file(GLOB_RECURSE files RELATIVE ${ROOT} ${patterns} ${ROOT}/tests/*_test.cpp ${ROOT}/tests/*_test.cu)

foreach(file IN LISTS files)
  file(STRINGS ${ROOT}/${file} lines REGEX "${opening}|${closing}|${definition}")
  set(namespaces "")
  foreach(line IN LISTS lines)
    if(line STREQUAL "namespace {")
      list(APPEND namespaces unnamed)
    elseif(line MATCHES "${opening}")
      list(APPEND namespaces ${CMAKE_MATCH_1})
    elseif(line MATCHES "${closing}")
      list(POP_BACK namespaces)
    elseif(line MATCHES "${definition}" AND NOT "unnamed" IN_LIST namespaces)
      string(JOIN :: type ${namespaces} ${CMAKE_MATCH_3})
      if(DEFINED file_of_${type} AND NOT file_of_${type} STREQUAL file)
        message(SEND_ERROR "${type} is defined in ${file_of_${type}} and in ${file}. "
          "Rename one, or put it in an unnamed namespace.")
      endif()
      set(file_of_${type} ${file})
    endif()
  endforeach()
endforeach()
