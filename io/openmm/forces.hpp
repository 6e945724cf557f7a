#pragma once

// A reader for each class of Force. It adds the Force's terms to the topology, and its table to the forces.

#include "io/openmm/import.hpp"

namespace perdure::engine::openmm {

void read_harmonic_bonds(Import& import, const Element& force);
void read_harmonic_angles(Import& import, const Element& force);
void read_periodic_torsions(Import& import, const Element& force);
void read_rb_torsions(Import& import, const Element& force);
void read_cmap_torsions(Import& import, const Element& force);

void read_custom_bonds(Import& import, const Element& force);
void read_custom_angles(Import& import, const Element& force);
void read_custom_torsions(Import& import, const Element& force);
void read_custom_external(Import& import, const Element& force);

// The particles' types are split for all pair forces before any of them is read.
void split_by_nonbonded(Import& import, const Element& force);
void read_nonbonded(Import& import, const Element& force);
void split_by_custom_nonbonded(Import& import, const Element& force);
void read_custom_nonbonded(Import& import, const Element& force);

// A pair force's rows under <Particles>, of which there must be one for each.
std::vector<Element> particle_rows(const Import& import, const Element& force, const Names& attributes);

inline const Names pair_members{"p1", "p2"}, angle_members{"p1", "p2", "p3"},
    torsion_members{"p1", "p2", "p3", "p4"};

}  // namespace perdure::engine::openmm
