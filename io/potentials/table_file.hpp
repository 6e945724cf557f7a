#pragma once

// Reads the tables of pair, bond and angle potentials.

#include <optional>
#include <string>
#include <vector>

#include "physics/forces/tabulated/spline.hpp"
#include "physics/system/units.hpp"
#include "runtime/settings/setting.hpp"

namespace perdure::engine {

// The unit that a column's title gives.
struct StatedUnit {
  std::string text;         // in lower case; empty for none
  bool is_certain = false;  // true for "U [eV]", but the "total" of "U_total" may be a mere name
};

struct TableFile {
  PotentialRows rows;                   // in the file's own units
  std::string units;                    // from LAMMPS's "UNITS:" tag or its like, if there is one
  std::vector<std::string> remark;      // the words after "units:" in a comment, where they name no such set
  StatedUnit length_unit, energy_unit;  // from the titles of plain columns
};

// A section of a LAMMPS pair, bond or angle table, or plain columns: x, energy and optionally force.
// The keyword may be left out where there is one section. Every mistake is exit 2, with the line.
// With `checks_distances`, listed distances that contradict R or RSQ are a mistake; without, R or RSQ wins.
TableFile read_table_file(const std::string& path, const std::optional<std::string>& keyword = {},
                          bool checks_distances = true);

// Converts the rows from the units that the file states. Exit 2, at `file`, for a UNITS tag that differs or a
// unit that has no known size.
PotentialRows rows_in(const Units& units, TableFile table, const Setting& file);

}  // namespace perdure::engine
