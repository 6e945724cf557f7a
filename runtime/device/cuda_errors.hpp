#pragma once

#include <string_view>

// What each CUDA error code means for a run.
namespace perdure::engine {

inline constexpr const char* leave_node =
    "Use another GPU or node, and ask the administrator to look for 'NVRM: Xid' in the kernel log";

enum class CudaErrorKind {
  sticky,   // the context is lost
  fatal,    // not called sticky by NVIDIA, but the context cannot be trusted
  node,     // the driver or the GPU is not to be had
  memory,   // an allocation failed
  no_code,  // this binary has no kernels for this GPU
  misuse,   // a bad argument or launch shape
};

enum class Suspect { anything, hardware, mps };

struct CudaError {
  int code;
  std::string_view name;  // less the "cudaError" prefix; empty for a code that the table lacks
  CudaErrorKind kind;
  std::string_view advice = {};
  Suspect suspect = Suspect::anything;
};

// For any result but 0. An unknown one is fatal, since a restart is always safe.
CudaError classify_cuda_error(int code);

}  // namespace perdure::engine
