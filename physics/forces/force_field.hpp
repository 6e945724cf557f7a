#pragma once

#include <memory>
#include <vector>

#include "physics/forces/force.hpp"
#include "physics/neighbors/neighbor_list.hpp"

namespace perdure::engine {

// All the forces of a model, and what they amount to in each stage.
class ForceField {
 public:
  ForceField(StateRegistry& registry, const Model& model, const SystemView& system, DefaultKeys& defaults);

  // See Force::plan_slots.
  void plan_slots(StateRegistry& registry, SlotRoom room, Domain* domain) const;

  const std::vector<std::unique_ptr<Force>>& forces() const { return forces_; }
  // The stage's forces, by index, in the order in which they are added. The last bits depend on it.
  std::vector<std::uint32_t> in_order(int stage) const;

  double longest_cutoff(int stage) const;
  double cutoff_between(int stage, std::uint32_t a, std::uint32_t b) const;  // of two types
  BondedRules bonded_rules(int stage) const;
  double negligible_force(int stage) const;
  // Whether it has a mesh, and all that read the neighbour list can do with a TileList.
  bool takes_tiles(int stage) const;
  // The most bonds between two particles whose pair has a weight, in any stage.
  int bond_depth() const;

  // What keeps the stage's cell at two cutoffs or more, as in "a mesh"; null if nothing does.
  const char* needs_nearest_images(int stage) const;
  // For use while planning: whether a pair force draws noise, and whether one reads velocities in any stage.
  bool has_pair_noise(const Model& model, const SystemView& system, int stage) const;
  bool has_pair_friction(const Model& model, const SystemView& system) const;

  bool is_ramped_in(int stage) const;
  bool has_external(int stage) const;
  // The forces of a mesh do not quite add up to zero.
  bool has_mesh(int stage) const;
  bool may_give_torques(int stage) const;
  // A field, a friction or a far charge may give nearly the same small kick in every step, so that its
  // rounding errors add up. Potentials of the distance alone and bonded terms are spared the cost of
  // preventing that.
  bool needs_dithered_kicks(int stage) const;

 private:
  std::vector<std::unique_ptr<Force>> forces_;
  bool has_exclusions_;
};

}  // namespace perdure::engine
