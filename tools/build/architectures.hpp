#pragma once

// Chooses the GPU architectures for which a user's kernels are compiled.

#include "tools/commands/shell.hpp"

namespace perdure::engine {

// nvcc's flags for the values of --arch. `built_in` lists what Perdure's own kernels were compiled for, as in
// CMAKE_CUDA_ARCHITECTURES; the default is those of them that `nvcc` knows, and exit 2 refuses a card that it
// does not serve.
Words architecture_flags(const Words& asked, const Words& built_in, const std::string& nvcc);

}  // namespace perdure::engine
