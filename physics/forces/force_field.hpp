#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "physics/forces/force.hpp"
#include "physics/neighbors/neighbor_list.hpp"

namespace perdure {

// What one integer of a stage's sums stands for. Powers of two; saved.
struct Quanta {
  double force = 1, energy = 1;
};

// All the forces of a model, and the neighbour list that they share.
class ForceField {
 public:
  static constexpr std::size_t virial_parts = 6;

  ForceField(Arena& arena, const Model& model, const SystemView& system);

  const std::vector<std::unique_ptr<Force>>& forces() const { return forces_; }
  double longest_cutoff(int stage) const;
  bool has_external(int stage) const;

  void plan_list(Arena& arena, const SystemView& system, double compression, int neighbors_needed);
  double skin() const { return list_ ? list_->skin() : 0; }
  void hold_skin(std::optional<double> skin) {
    if (list_) list_->hold_skin(skin);
  }
  int neighbor_capacity() const { return list_ ? static_cast<int>(list_->view().capacity) : 0; }

  void enter(Device& device, int stage, const Context& context);
  Quanta choose_quanta(const Box& box, std::size_t particles);
  void set_progress(Device& device, double progress);
  // By force, and all together.
  Tail tail(std::size_t force) const { return tails_[force]; }
  Tail tail() const;

  struct Evaluation {
    ParticleStore& store;
    Step step;
    std::uint32_t step_in_batch;
    Status* status;
    Quanta quanta;
    bool measure;
    Box& box;  // the host's copy, refreshed when a list is built if `box_may_change`
    bool box_may_change;
  };
  // Sets the force array, after a new neighbour list if one is due. False if Status has trouble to report.
  bool evaluate(Device& device, const Evaluation& evaluation);
  // The stepping thread is about to do something else.
  void pause();

  // The virial's six parts, then an energy for each force; closed after a measured evaluation.
  ExactSum* sums() const { return sums_; }
  std::size_t sum_count() const { return virial_parts + forces_.size(); }

 private:
  void launch(Device& device, const Evaluation& evaluation, std::size_t force, const PairLaunch& pairs);
  void rebuild(Device& device, const Evaluation& evaluation);
  // Launches the first force that reads the list, on a list that is fresh enough.
  bool launch_leader(Device& device, const Evaluation& evaluation, PairLaunch pairs);
  void choose_bonded_rules();

  const Model& model_;
  std::vector<std::unique_ptr<Force>> forces_;
  std::vector<Tail> tails_;
  std::optional<NeighborList> list_;
  ExactSum* sums_ = nullptr;

  int stage_ = 0;
  double cutoff_ = 0;
  std::vector<std::size_t> active_;  // those that read the list come first
  BondedRules rules_{};
  bool must_rebuild_ = true;
  std::uint32_t ticket_ = 0;
};

}  // namespace perdure
