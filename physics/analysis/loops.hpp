#pragma once

#include <cstdint>

#include "runtime/device/device.hpp"

namespace perdure::engine {

// for_each, under the name Loop::name. It is compiled in loops.cu, so that the analyses are plain C++.
template <class Loop>
void run_loop(Device& device, std::uint32_t count, const Loop& loop);

}  // namespace perdure::engine
