#pragma once

#include <cstdint>

#include "runtime/device/device.hpp"

namespace perdure::engine {

// Calls for_each under the name Loop::name. Each loop is instantiated in loops.cu, so that the analyses
// themselves are plain C++ and need no CUDA compiler.
template <class Loop>
void run_loop(Device& device, std::uint32_t count, const Loop& loop);

}  // namespace perdure::engine
