#pragma once

// Finds misspelt hooks in a user's kernel.

#include "tools/build/kernel_source.hpp"

namespace perdure::engine {

// The engine finds hooks and traits by name, so to the compiler a misspelt one is merely unused.
// This returns a sentence for each name that looks like one.
std::vector<std::string> misspelt_hooks(const KernelSource& source);

}  // namespace perdure::engine
