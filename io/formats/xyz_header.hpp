#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/formats/reader_support.hpp"

namespace perdure::engine {

// Stands for the units of a file that is known only to be in Angstrom, as real and metal units both are.
inline const std::string angstrom_units = "Angstrom";

// What the second line of an extended XYZ frame says.
struct XyzHeader {
  // Where a property starts in a row.
  using Column = std::optional<std::size_t>;

  std::optional<Cell> cell;
  Vector3<std::int32_t> periodic{1, 1, 1};
  bool has_origin = false;
  std::optional<int> dimensions;
  std::string units;
  std::int64_t step = 0;

  Column type, species, atomic_number, position, id, mass, velocity, momentum, charge, diameter, radius,
      molecule, image, quaternion, orientation, move_mask;
  std::int64_t move_mask_width = 0;
  std::string velocity_name;
  bool is_from_lammps = false, is_from_quip = false;  // as their keys tell
  std::size_t width = 0;
  bool is_plain = false;  // no Properties: a row is a name, a position, and perhaps more
  std::vector<std::string> ignored;
};

// Reads the reader's line.
XyzHeader parse_xyz_header(const LineReader& reader);

}  // namespace perdure::engine
