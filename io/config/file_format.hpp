#pragma once

// The kinds of file that a system can be read from, with their names in a config.

#include <string>
#include <vector>

namespace perdure::engine {

// The names are in the same order. Those that `perdure export` writes come before `checkpoint`.
enum class FileFormat { lammps, gsd, xyz, checkpoint, h5md, openmm };
inline const std::vector<std::string> file_format_names{"lammps",     "gsd",  "xyz",
                                                        "checkpoint", "h5md", "openmm"};

// The atom styles of LAMMPS that can be read.
inline const std::vector<std::string> atom_style_names{"atomic", "charge",    "bond",
                                                       "angle",  "molecular", "full"};

}  // namespace perdure::engine
