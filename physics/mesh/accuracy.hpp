#pragma once

// The alpha and the mesh that give an accuracy. Errors are rms errors of the force, for charges at random
// places, over the force between two charges of the rms size at the mean spacing of the charged particles.
namespace perdure::engine::mesh {

struct ChargeStatistics {
  double spacing = 1;   // the cube root of the volume for each charged particle
  double kurtosis = 1;  // the mean of q^4, over the square of the mean of q^2
};

double alpha_for(double error, double cutoff, const ChargeStatistics& charges);
double mesh_spacing_for(double error, double alpha, int order, const ChargeStatistics& charges);

}  // namespace perdure::engine::mesh
