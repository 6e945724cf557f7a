#pragma once

#include <cuda_runtime_api.h>

#include "runtime/device/gpu.hpp"

// Kernels that commit real faults, for testing the recovery from them.
namespace perdure::engine {

const char* fault_kernel_name(GpuFault fault);
void launch_fault(GpuFault fault, double stall_seconds, cudaStream_t stream);

// A kernel of this binary, by which to ask whether it has code for a GPU.
const void* any_kernel();

}  // namespace perdure::engine
