#pragma once

// Finds out by algebra whether a formula is the Lennard-Jones potential, however it is written. A compiled
// kernel then serves, which is much quicker than a table for each pair of types, or the formula's program.

#include <optional>
#include <vector>

#include "physics/forces/tabulated/program.hpp"

namespace perdure::engine::openmm {

// Its epsilon and sigma, if the program is a / r^12 - b / r^6 in its first variable, with both positive or 0.
std::optional<std::vector<double>> lennard_jones_form(const std::vector<formula::Instruction>& program);

}  // namespace perdure::engine::openmm
