#pragma once

// Converts a file's contents between physical units.

#include "io/formats/file_contents.hpp"
#include "physics/system/units.hpp"

namespace perdure::engine {

// Scales the box, the positions, the diameters and the geometry of constraints and virtual sites.
void scale_lengths(Configuration& system, double factor);

// For formats whose readers expect Angstrom: a frame in md units is converted to `units`, and any other is
// left as it is.
void leave_md_units(FileContents& frame, const Units& units);

}  // namespace perdure::engine
