#pragma once

// Forces that take their parameters from the Coeffs sections of a LAMMPS data file, by the key `coeffs`.

#include "io/config/config.hpp"
#include "io/formats/file_contents.hpp"
#include "physics/system/system_view.hpp"

namespace perdure::engine::lammps {

// If a force has `coeffs`, makes the sections part of the system, so that checkpoints hold them, and adds the
// 1-4 pairs of CHARMM dihedrals. The charges must be final.
void keep_coeffs(FileContents& contents, const Config& config);

// Fills in the forces that have `coeffs`, and adds a second force after each whose style has two parts.
Model with_coeffs(Model model, const SystemView& system);

}  // namespace perdure::engine::lammps
