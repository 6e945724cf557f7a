#pragma once

#include <array>
#include <deque>

#include "physics/mesh/mesh_choice.hpp"
#include "physics/mesh/mesh_job.hpp"
#include "physics/neighbors/bond_distances.hpp"
#include "runtime/state/state_registry.hpp"

namespace perdure::engine {

class Domain;

// All of an Ewald sum but its real-space pairs. It belongs to the pair force that has those.
class EwaldMesh {
 public:
  struct Inputs {
    const ForceSpec& spec;
    const Model& model;
    const SystemView& system;
    StateRegistry& registry;
    DefaultKeys& defaults;
    double cutoff;
    std::array<Real, 3> bonded_weights;
  };

  explicit EwaldMesh(const Inputs& inputs);

  // While planning: for a list of tiles, or for a domain. Every domain solves the whole mesh.
  void plan_kept_forces(StateRegistry& registry, std::size_t particles);
  void share_among(Domain& domain);
  // See Force::request_ghosts.
  void request_partners(Device& device, const ParticleArrays& particles, const Requests& requests) const;

  const EwaldRealSpace& real_space() const { return job_.ewald; }
  std::string describe(int stage) const;

  void enter(int stage) { stage_ = stage; }

  // See Force::negligible_force.
  double negligible_force() const { return negligible_force_; }

  // The parts of a step, with the pairs before the last. A GPU does the first beside the other forces. If
  // that also `keeps_forces`, the pairs' launch must add them in place of the last.
  void compute_potential(Device& device, const ForceJob& job, bool keeps_forces) const;
  // Returns whether it has added to the forces.
  bool correct_weighted_pairs(Device& device, const ForceJob& job) const;
  void add_forces(Device& device, const ForceJob& job) const;
  const Vec3d* kept_forces() const { return kept_forces_; }

 private:
  struct AxisTables {
    std::vector<mesh::Complex> roots;
    std::vector<Real> inverse_moduli;
    mesh::Axis on_device;
  };
  struct StageMesh {
    const mesh::Axis* axes[3];
    Vec3 longest_edges;
    double slab_factor = 1;
  };

  void plan_stages(const Inputs& inputs, const mesh::Keys& keys);
  const mesh::Axis& plan_axis(StateRegistry& registry, std::uint32_t points, double period);
  void plan_weighted_pairs(const Inputs& inputs);
  mesh::Job job_for(const ForceJob& job) const;

  std::string label_;
  mesh::Choice choice_;
  std::deque<AxisTables> axes_;
  std::vector<StageMesh> stages_;
  int stage_ = 0;
  BondDistances partners_;
  mesh::WeightedPairs pairs_;
  double negligible_force_ = 0;
  Vec3d* kept_forces_ = nullptr;
  std::size_t points_max_ = 0;
  Domain* domain_ = nullptr;
  mesh::Job job_;  // what all stages and steps share
};

}  // namespace perdure::engine
