#pragma once

#include "physics/constraints/shapes.hpp"
#include "physics/loops/fused_step.hpp"

// The launches that work cluster by cluster.
namespace perdure::engine {

// Clusters on the device.
struct ClusterArrays {
  // By shape. An array of structs would be too large for `launch`.
  std::uint32_t counts[shape_count]{}, first_members[shape_count]{}, first_links[shape_count]{};
  // In a domain, `counts` are of the clusters that it owns. These are their places among all of their shape.
  const std::uint32_t* owned = nullptr;
  std::uint32_t first_owned[shape_count]{};
  const std::uint32_t* members = nullptr;
  const ClusterLink* links = nullptr;
  Vec3* kept_bonds = nullptr;  // by link

  // For the general shape.
  const ClusterPlace* general = nullptr;
  const std::uint64_t* first_entries = nullptr;  // in `matrices`
  MemberState* member_states = nullptr;
  LinkState* link_states = nullptr;
  Real* matrices = nullptr;

  HD std::uint32_t index_of(std::size_t shape, std::uint32_t k) const {
    return owned == nullptr ? k : owned[first_owned[shape] + k];
  }
};

// The clusters of one integrator. Members that are not in its group are frozen.
struct ClusterJob {
  ClusterArrays clusters;
  ParticleArrays particles;
  Group group;
};

// Where twice the kinetic energy goes, for an integrator's global hooks.
struct KineticSums {
  ExactSum* sums;  // may be null
  bool by_axis;
  Real kick_time;  // see add_kick_energy
};

// What a pass asks of inherited hooks, with the constraints between them. The first is for a pass that ends
// with after_forces, and the second for one that ends with before_forces.
void kick_clusters(Device& device, const ClusterJob& job, const HookCall& when, const KineticSums& kinetic);
void move_clusters(Device& device, const ClusterJob& job, const ParticlePass& pass, Splitting splitting,
                   StepRows baths);

// For any other integrator: the first goes before its before_forces, and the second after it.
void keep_bonds(Device& device, const ClusterJob& job, const HookCall& when);
void constrain_positions(Device& device, const ClusterJob& job, const HookCall& when);

// To the nearest positions that meet the constraints. Velocities stay as they are.
void move_onto_constraints(Device& device, const ClusterJob& job, const HookCall& when);
void project_velocities(Device& device, const ClusterJob& job, const HookCall& when);

// Adds the forces of the constraints to the particles', as if they were at rest. Unless `virial` is null,
// it gets their share.
void project_forces(Device& device, const ClusterJob& job, const HookCall& when, ExactSum* virial);

// Adds what turns the kinetic energy into its mean over the velocities one kick earlier and one kick later.
void add_kick_energy(Device& device, const ClusterJob& job, const HookCall& when, const KineticSums& kinetic);

// These two take the same mean.
// The virial of the forces that keep the second derivative of each bond's length at zero.
void add_constraint_virial(Device& device, const ClusterJob& job, const HookCall& when, Real kick_time,
                           ExactSum* virial);
// As the add_kinetic_tensor of system_loops.hpp.
void add_kinetic_tensor(Device& device, const ClusterJob& job, Real kick_time, ExactSum* sums);

}  // namespace perdure::engine
