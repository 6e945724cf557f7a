#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "physics/system/configuration.hpp"
#include "physics/system/units.hpp"

// Each reader refuses a wrong file with exit 2, and warns of what it ignores.
// A mass that the file does not give is 0, and build_system fills it in.
namespace perdure {

enum class FileFormat { lammps, gsd, xyz, checkpoint };
inline const std::vector<std::string> file_format_names{"lammps", "gsd", "xyz", "checkpoint"};

// By the name's ending alone.
std::optional<FileFormat> format_of_name(std::string name);
// By the first bytes, then the name's ending, then the first line.
FileFormat detect_format(const std::string& path);

inline const std::vector<std::string> atom_style_names{"atomic", "charge",    "bond",
                                                       "angle",  "molecular", "full"};

// `atom_style` is one of atom_style_names, or empty to go by the file.
Configuration read_lammps_data(const std::string& path, const std::string& atom_style = "");

// A negative frame counts from the end.
Configuration read_gsd(const std::string& path, std::int64_t frame = -1);

struct XyzOptions {
  std::int64_t frame = -1;
  Units units = reduced_units;  // outside reduced units, an element has its atomic weight
  std::optional<Box> box;       // for a file without a Lattice; it is centred on the particles
};

Configuration read_xyz(const std::string& path, const XyzOptions& options = {});

}  // namespace perdure
