#pragma once

// Makes the box of an XYZ frame, whose Lattice may be missing or incomplete.

#include "io/formats/readers.hpp"
#include "io/formats/xyz_header.hpp"

namespace perdure::engine {

// Sets the box from the frame's Lattice. The config's `box` gives the lengths of the edges that are missing
// or not periodic, and these are centred on the particles. `place` is the file and line, for messages.
void set_xyz_box(FileContents& contents, const XyzHeader& header, const XyzOptions& options,
                 const std::string& place);

}  // namespace perdure::engine
