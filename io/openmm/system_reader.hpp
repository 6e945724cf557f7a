#pragma once

// Reads an OpenMM System: its particles and terms, and its forces as the tables of a config.

#include <functional>

#include "io/formats/file_contents.hpp"
#include "io/openmm/state.hpp"

namespace perdure::engine::openmm {

// A barostat or thermostat in the file. In Perdure that is the business of a stage.
struct Coupling {
  bool is_barostat;
  std::string force;       // its class
  std::string integrator;  // one that does the same, as TOML
};

struct System {
  FileContents contents;
  std::vector<Coupling> couplings;
};

// `state_for` is given the count of particles. A System that is not periodic gets a box of `open_lengths`
// around its particles, or a roomy one.
System read_system(const std::string& path, const std::function<State(std::size_t)>& state_for,
                   const std::optional<Vec3d>& open_lengths);

}  // namespace perdure::engine::openmm
