#pragma once

// Draws a picture of the particles.

#include <span>

#include "physics/system/system_view.hpp"
#include "tools/report/png.hpp"

namespace perdure::engine {

// Shaded spheres in the box's outline, at most `pixels` wide and high: a plane from above, else from a corner
// with z up. Type t has distinct_colours[t], round and round, and diameters[t] unless the particles have
// their own. The work is bounded by the particles plus a multiple of the pixels.
IndexedImage render(const SystemView& system, std::span<const double> diameters, int pixels);

// The median distance to the nearest other particle, from a sample.
double typical_spacing(const SystemView& system);

}  // namespace perdure::engine
