#pragma once

// A System's particles, constraints and virtual sites, and the molecules that they make up.

#include "io/openmm/import.hpp"

namespace perdure::engine::openmm {

void read_particles(Import& import, const Element& root);
void read_constraints(Import& import, const Element& root);
// After the element of each type's first particle, as far as its mass tells.
void name_types(Import& import);

// Sets the molecule ids, and moves particles by whole edges so that each molecule is in one piece.
void join_molecules(Import& import, bool may_be_split);

}  // namespace perdure::engine::openmm
