#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>

#include "runtime/device/gpu.hpp"

// Whether a plan fits into a GPU's memory, now or once others have left.
namespace perdure::engine {

std::string mebibytes(std::size_t bytes);

// Gpu::require_memory, given a way to ask what is free now.
void await_gpu_memory(const GpuIdentity& gpu, std::size_t bytes,
                      const std::function<std::size_t()>& free_bytes, std::chrono::milliseconds patience);

}  // namespace perdure::engine
