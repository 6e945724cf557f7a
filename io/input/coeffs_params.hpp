#pragma once

#include "io/input/coeffs_rows.hpp"

namespace perdure::engine::lammps {

// A force's table with the file's values in the place of `coeffs`, wherever the config gives none.
Draft filled_force(const TakenCoeffs& taken);

// The names of a table's entries, as a list.
Draft names_in(const Draft& table);

}  // namespace perdure::engine::lammps
