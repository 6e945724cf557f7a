#pragma once

// Finds kernels that call the C library's mathematical functions, whose last bits differ between the CPU and
// the GPU.

#include <optional>
#include <string>

namespace perdure::engine {

struct LibmCall {
  std::string kernel, function;
};

// The first call, by a kernel on the host, of a function that libm and CUDA round differently.
std::optional<LibmCall> first_libm_call();

}  // namespace perdure::engine
