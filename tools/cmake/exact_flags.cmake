# Refuses the flags that let a compiler change the results of floating-point arithmetic.
# Perdure's own build includes this, and so does the installed package.

function(perdure_refuse_inexact_flags what)
  set(inexact -Ofast -ffast-math -funsafe-math-optimizations -fassociative-math -freciprocal-math -ffinite-math-only
    -fno-signed-zeros -fno-honor-[a-z]+ -fapprox-func -fsingle-precision-constant -ffp-contract=fast -ffp-contract=on
    -ffp-model=fast -mfpmath=[a-z+,]*387 -mfpmath=both -mdaz-ftz -use_fast_math "-fmad[= ]true" "-ftz[= ]true"
    "-prec-div[= ]false" "-prec-sqrt[= ]false")
  list(JOIN inexact "|" inexact)
  get_directory_property(COMPILE_OPTIONS COMPILE_OPTIONS)
  get_directory_property(LINK_OPTIONS LINK_OPTIONS)
  set(NVCC_PREPEND_FLAGS "$ENV{NVCC_PREPEND_FLAGS}")
  set(NVCC_APPEND_FLAGS "$ENV{NVCC_APPEND_FLAGS}")
  set(places COMPILE_OPTIONS LINK_OPTIONS NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS CMAKE_CXX_COMPILER_ARG1
    CMAKE_CUDA_COMPILER_ARG1)
  # At the link, such a flag adds code that makes the processor flush tiny numbers to zero.
  foreach(flags CMAKE_CXX_FLAGS CMAKE_CUDA_FLAGS CMAKE_EXE_LINKER_FLAGS)
    list(APPEND places ${flags})
    foreach(type IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
      string(TOUPPER ${type} type)
      list(APPEND places ${flags}_${type})
    endforeach()
  endforeach()
  foreach(place IN LISTS places)
    if("${${place}} $CACHE{${place}}" MATCHES "-?(${inexact})")
      message(FATAL_ERROR "${place} holds ${CMAKE_MATCH_0}, with which ${what} would not keep its bits")
    endif()
  endforeach()
endfunction()
