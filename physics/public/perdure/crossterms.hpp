#pragma once

// For kernels of two dihedral angles: see docs/kernels.md.

#include <perdure/kernel.hpp>

namespace perdure::crossterms {

using engine::CrossTerm;

}  // namespace perdure::crossterms

#define PERDURE_CROSSTERM(...) PERDURE_REGISTER(crossterm, __VA_ARGS__)
