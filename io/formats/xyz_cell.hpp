#pragma once

#include "io/formats/readers.hpp"
#include "io/formats/xyz_header.hpp"

namespace perdure::engine {

// Sets the box from the frame's Lattice. The config's `box` gives the lengths of the edges that are missing
// or not periodic, and these are centred on the particles. `place` begins a message.
void set_xyz_box(FileContents& contents, const XyzHeader& header, const XyzOptions& options,
                 const std::string& place);

}  // namespace perdure::engine
