#pragma once

// The one header that a kernel includes. What docs/kernels.md describes of it stays as it is in every
// release.

#include "physics/kernels/registration.hpp"
#include "runtime/exact/math.hpp"

// `perdure build` and perdure_add_engine define these for a user's kernels.
#ifndef PERDURE_SOURCE_FILE
#define PERDURE_SOURCE_FILE ""
#define PERDURE_SOURCE_HASH ""
#endif

#define PERDURE_JOINED(a, b) a##b
#define PERDURE_UNIQUE_NAME(number) PERDURE_JOINED(perdure_kernel_, number)
#define PERDURE_REGISTER(family, ...)                                                                   \
  [[maybe_unused]] static const bool PERDURE_UNIQUE_NAME(__COUNTER__) =                                 \
      ::perdure::engine::registration::register_struct<__VA_ARGS__, ::perdure::engine::Family::family>( \
          PERDURE_SOURCE_FILE, PERDURE_SOURCE_HASH);

#define PERDURE_PAIR(...) PERDURE_REGISTER(pair, __VA_ARGS__)
#define PERDURE_BOND(...) PERDURE_REGISTER(bond, __VA_ARGS__)
#define PERDURE_ANGLE(...) PERDURE_REGISTER(angle, __VA_ARGS__)
#define PERDURE_DIHEDRAL(...) PERDURE_REGISTER(dihedral, __VA_ARGS__)
#define PERDURE_IMPROPER(...) PERDURE_REGISTER(improper, __VA_ARGS__)
#define PERDURE_EXTERNAL(...) PERDURE_REGISTER(external, __VA_ARGS__)
#define PERDURE_INTEGRATOR(...) PERDURE_REGISTER(integrator, __VA_ARGS__)
