#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "physics/forces/force.hpp"
#include "physics/forces/pair_rounding.hpp"
#include "physics/loops/fused_step.hpp"
#include "physics/neighbors/neighbor_list.hpp"

namespace perdure::engine {

// All the forces of a model, and the neighbour list that they share.
class ForceField {
 public:
  static constexpr std::size_t virial_parts = 6;

  ForceField(Arena& arena, const Model& model, const SystemView& system, DefaultKeys& defaults);

  const std::vector<std::unique_ptr<Force>>& forces() const { return forces_; }
  double longest_cutoff(int stage) const;
  bool has_external(int stage) const;
  // A field, a friction or a far charge may give nearly the same small kick in every step, so that its
  // rounding errors add up. Potentials of the distance alone and bonded terms are spared the cost of
  // preventing that.
  bool has_lasting_kicks(int stage) const;

  void plan_list(Arena& arena, const SystemView& system, double compression, int neighbors_needed);
  void declare_state(ParticleStore& store);
  Tuned tuned() const { return list_ ? list_->tuned() : Tuned{}; }
  void hold(std::optional<Tuned> held) {
    if (list_) list_->hold(held);
  }
  int neighbor_capacity() const { return list_ ? static_cast<int>(list_->view().capacity) : 0; }

  void enter(Device& device, int stage, const Context& context);
  // For a stage's first evaluation, until its census tells whether they are needed.
  void read_fine_bits();
  // After each evaluation that took one.
  void follow_census(Device& device, std::uint32_t particles, const Box& box);
  bool has_list_readers() const { return cutoff_ > 0; }
  void set_progress(Device& device, double progress);
  // By force, and all together.
  Tail tail(std::size_t force) const { return tails_[force]; }
  Tail tail() const;

  struct Evaluation {
    ParticleStore& store;
    Step step;
    std::uint32_t step_in_batch;
    Status* status;
    bool measure;
    Box& box;  // the host's copy, refreshed when a list is built if `box_may_change`
    bool box_may_change;
    bool takes_census = false;  // only if it measures
  };
  // Sets the force array, after a new neighbour list if one is due. False if Status has trouble to report.
  bool evaluate(Device& device, const Evaluation& evaluation);
  // Whether the stage's forces let a pair launch move the particles too.
  bool allows_strides() const;
  struct Strides {
    std::uint32_t taken;
    bool is_sound;
  };
  // In place of `evaluate`, for at least one step unless there is trouble. The force array is not set.
  Strides stride(Device& device, const Evaluation& evaluation, FusedStep stride, std::int64_t steps_max);
  // The stepping thread is about to do something else.
  void pause();

  // The virial's six parts, then an energy for each force; closed after a measured evaluation.
  ExactSum* sums() const { return sums_; }
  std::size_t sum_count() const { return virial_parts + forces_.size(); }

 private:
  PairLaunch pair_launch(const Evaluation& evaluation) const;
  // `place` is the force's in `active_`.
  void launch(Device& device, const Evaluation& evaluation, std::size_t place, PairLaunch pairs);
  void rebuild_if_due(Device& device, const Evaluation& evaluation);
  // The leader is the first force that reads the list. This also launches those before it.
  StepReport launch_to_leader(Device& device, const Evaluation& evaluation, PairLaunch pairs);
  std::uint32_t strides_at_once(const Device& device, std::uint32_t particles) const;
  bool is_weighted() const;
  void choose_bonded_rules();

  const Model& model_;
  bool has_one_type_;
  std::vector<std::unique_ptr<Force>> forces_;
  std::vector<Tail> tails_;
  std::vector<PairRounding> roundings_;  // by force
  PairLaunch::Census* censuses_ = nullptr;
  std::optional<NeighborList> list_;
  ExactSum* sums_ = nullptr;

  int stage_ = 0;
  double cutoff_ = 0;
  // In the order in which they are added, which the last bits depend on. Those that read the list come last.
  std::vector<std::size_t> active_;
  std::size_t leader_ = 0;  // its place there; past the end if none reads the list
  BondedRules rules_{};
  bool must_rebuild_ = true;
  std::uint64_t* stride_queues_ = nullptr;
  std::uint32_t stride_queue_ = 0;
  std::uint32_t ticket_ = 0;
};

}  // namespace perdure::engine
