#pragma once

// Reads what a PDB file calls its atoms, and where they are.

#include <optional>
#include <string>
#include <vector>

#include "physics/system/configuration.hpp"

namespace perdure::engine {

// Lengths are in nm.
struct PdbAtoms {
  std::vector<AtomLabel> labels;
  std::vector<Vec3d> positions;
  std::optional<Box> box;
};

// The first model, and of an atom's alternate locations the first. It must have an atom for each particle.
PdbAtoms read_pdb(const std::string& path, std::size_t particles);

}  // namespace perdure::engine
