#pragma once

#include <optional>
#include <string>

#include "physics/formula/spline.hpp"

namespace perdure {

struct TableFile {
  PotentialRows rows;  // in the file's own units
  std::string units;   // from LAMMPS's "UNITS:" tag, if there is one
};

// A section of a LAMMPS pair, bond or angle table, or plain columns: x, energy and optionally force.
// The keyword may be left out where there is one section. Every mistake is exit 2, with the line.
TableFile read_table_file(const std::string& path, const std::optional<std::string>& keyword = {});

}  // namespace perdure
