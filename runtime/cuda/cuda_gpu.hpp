#pragma once

#include <memory>

#include "runtime/gpu/cuda_seam.hpp"

namespace perdure {

// Starts the GPU that the seam names.
std::unique_ptr<Gpu> start_gpu(CudaSeam seam);

}  // namespace perdure
