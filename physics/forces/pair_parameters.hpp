#pragma once

#include <optional>
#include <string>
#include <vector>

#include "physics/forces/force.hpp"
#include "physics/kernels/bound_kernel.hpp"

// Reading a pair force's `params` table.
namespace perdure::engine {

// params.A.B or params.B.A; refuses both at once.
std::optional<Setting> find_pair(const Setting& params, const std::string& a, const std::string& b);

enum class Mixing { none, lorentz_berthelot, geometric };
Mixing mixing_of(const Setting& force);

// The parameters of two unlike types that follow from those of the like ones, less those that `given` has.
std::vector<BoundKernel::Derived> mix(const KernelType& type, Mixing rule, const BoundKernel& a,
                                      const BoundKernel& b, const std::vector<Setting>& given);
double mix(Mixing rule, Mix how, double a, double b);

// From `bonded_weights = [w12, w13, w14]`.
std::array<Real, 3> bonded_weights_of(const Setting& force, bool has_bonds, DefaultKeys& defaults);

// Refuses a cutoff over half the box. A box that changes is checked as it does.
void check_cutoff_fits(const ForceInputs& inputs, const Setting& blamed, double cutoff);

}  // namespace perdure::engine
