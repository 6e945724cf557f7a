#pragma once

#include "physics/system/system_view.hpp"

// Estimates of a system's density, from which its memory is planned.
namespace perdure::engine {

// How many of these particles lie within the radius of one, where they are densest; an estimate, for
// planning.
double crowding(const Box& box, std::span<const Vector3<std::uint64_t>> fractions, double radius);

// Of a circle or a sphere.
double ball_volume(double radius, int dimensions);

// The edge of the square or cube that each particle has to itself, on average.
double mean_spacing(const Box& box, std::size_t particles);

}  // namespace perdure::engine
