#pragma once

#include "io/formats/lammps_coeffs.hpp"
#include "io/formats/lammps_layout.hpp"

namespace perdure::engine::lammps {

// Starts at a Coeffs section's title, and ends at the next one's. A mistake in it becomes its `flaw`.
CoeffsSection read_coeffs(LineReader& reader, const TypeTable& types);

}  // namespace perdure::engine::lammps
