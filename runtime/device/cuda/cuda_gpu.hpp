#pragma once

#include <memory>

#include "runtime/device/cuda_seam.hpp"

namespace perdure::engine {

// Starts the GPU that the seam names.
std::unique_ptr<Gpu> start_gpu(CudaSeam seam);

}  // namespace perdure::engine
