#pragma once

// Reads an OpenMM State, and the parts that it shares with a System.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/openmm/xml.hpp"
#include "physics/system/box.hpp"

namespace perdure::engine::openmm {

struct State {
  std::vector<Vec3d> positions;
  std::vector<Vec3> velocities;  // may be empty
  std::optional<Box> box;
  std::map<std::string, double> parameters;
  bool may_split_molecules = false;  // as a PDB file may; OpenMM takes a State's positions as they are
};

State read_state(const std::string& path, std::size_t particles);

// The root, which must be a System or a State.
Element root_of(const Document& document, std::string_view type);
std::optional<Box> box_in(const Element& root);

}  // namespace perdure::engine::openmm
