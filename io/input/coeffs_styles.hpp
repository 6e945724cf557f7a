#pragma once

// LAMMPS's styles, and how their coefficients become the parameters of Perdure's kinds.

#include <span>
#include <string>
#include <vector>

#include "runtime/settings/setting_draft.hpp"

namespace perdure::engine::lammps {

using Values = std::span<const double>;

// A place in `families`.
enum StyleFamily : std::size_t { pair_style, bond_style, angle_style, dihedral_style, improper_style };

// The part of a style that a second force must add.
struct Companion {
  const char* kind = nullptr;
  const char* suffix = nullptr;        // of its name
  Draft (*convert)(Values) = nullptr;  // an empty table if this type has no such part
};

struct Style {
  StyleFamily family;
  std::string name;
  std::vector<std::string> kinds;
  const char* columns;
  std::vector<std::size_t> counts;  // of values in a row; if empty, `convert` checks it
  Draft (*convert)(Values);         // throws an input error without a place
  Companion companion;

  bool is_charmm() const { return name.find("charmm") != std::string::npos; }
};

// Without what has no bearing on the coefficients: "lj/cut" for "lj/cut/coul/long/omp".
std::string plain_style(std::string name);

// The style that a force's `coeffs` names. Refuses one that its kind cannot express.
const Style& style_of(const Setting& force);

}  // namespace perdure::engine::lammps
