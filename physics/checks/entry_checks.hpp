#pragma once

// The checks of one force, by its family. An entry is the force's kernel with the parameters of one type or
// pair of types.

#include <vector>

#include "physics/checks/finite_difference.hpp"
#include "physics/forces/acted_on.hpp"
#include "physics/forces/force.hpp"
#include "physics/forces/probe.hpp"

namespace perdure::engine::checks {

inline constexpr int points_per_check = 256;

// An entry at one moment of one stage, with what its checks need.
struct TestedEntry {
  const Force& force;
  std::size_t index;
  const SystemView& system;
  Probe& probe;
  double spacing;        // between particles, on average
  double typical_force;  // see Force::typical_force

  double negligible_force() const { return 1e-4 * typical_force; }
};

// The results have no subject yet.
std::vector<Result> check_pair(const TestedEntry& tested);
std::vector<Result> check_term(const TestedEntry& tested, const Terms& terms);
std::vector<Result> check_external(const TestedEntry& tested, const FieldEntries& entries);
std::vector<Result> check_site(const TestedEntry& tested, double cutoff);

// Whether a pair kernel's force changes from step to step by more than a thousandth.
bool has_noise(const Force& force, std::size_t index, const Probe& probe);

// For a force that gathers: all particles are moved, and the total energy compared with the work.
std::vector<Result> check_whole_system(const TestInput& input, const Force& force, int stage);

// The result of the check for finite values. `place` says where one was not; if it is empty, the check
// passed.
Result finite_result(const std::string& place);

// These give the same numbers every time. In two dimensions, directions lie in the plane and axes along z.
Vec3 random_direction(const Noise& noise, std::uint32_t draw, int dimensions);
Vec3 random_axis(const Noise& noise, std::uint32_t draw, int dimensions);
Quaternion random_orientation(const Noise& noise, std::uint32_t draw, int dimensions);

}  // namespace perdure::engine::checks
