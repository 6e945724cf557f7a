#pragma once

#include <span>

#include "physics/forces/force_field.hpp"
#include "physics/integrators/integrator_memory.hpp"

namespace perdure::engine {

// One step, as the stage tells it to its integrators.
struct Moment {
  Step step;
  double dt;
  double progress;  // from 0 to 1 over the stage
  std::uint32_t step_in_batch;
};

// One integrator of one stage, on its group.
class Integrator {
 public:
  struct Place {
    const Model& model;
    int stage;
    std::uint32_t index;  // in the stage's list
  };
  // What its launches work on.
  struct Tools {
    Device& device;
    ParticleStore& store;
    const ForceField& field;
    Status* status;
  };

  Integrator(const KernelType& type, const Place& place, const SystemView& system, IntegratorMemory& memory,
             Arena& arena, DefaultKeys& defaults);

  const KernelType& type() const { return type_; }
  const Group& group() const { return group_; }
  bool is_resident() const { return memory_.is_resident(); }
  double particles() const { return particles_; }
  double degrees_of_freedom() const { return degrees_of_freedom_; }
  // Only for a barostat.
  bool scales_axis(int axis) const;
  bool reports_half_step() const;
  // Total momentum is conserved, and so is no degree of freedom.
  void fix_momentum() { degrees_of_freedom_ -= context_.dimensions; }

  // Adds its observables to the columns, unless they are there.
  void claim_columns(std::vector<std::string>& columns, std::size_t fixed_columns);

  // On beginning a stage and on resuming one; in the latter case, before the state is restored.
  void install(Device& device, double progress, bool keep_state);
  // On beginning a stage: before its first forces, and after them.
  void enter(const Tools& tools, const Moment& moment);
  void start(const Tools& tools, const Moment& moment);

  // A step, in this order.
  void begin_step(const Tools& tools, const Moment& moment);
  void before_forces(const Tools& tools, const Moment& moment);
  // With `may_owe`, what can wait for the next step's pass over the particles does.
  void after_forces(const Tools& tools, const Moment& moment, bool may_owe);

  bool allows_strides() const { return type_.integrator.fused_rule != FusedRule::none && group_.everyone; }
  bool is_ramped() const { return bound_.is_ramped(); }
  // Leaves this step's after_forces and the next one's before_forces to the pair launch.
  FusedStep hand_over(const Tools& tools, const Moment& moment, const Moment& next);

  void observe(const Tools& tools, const Moment& moment, Thermo thermo, std::span<std::optional<double>> row);

  // What the kernel says of its stage, after a step. The second is empty if all is well.
  bool is_done(Device& device, double progress);
  std::string failure(Device& device);

 private:
  const std::byte* read_kernel(Device& device, double progress);
  void write_kernel(double progress);
  HookCall call(const Tools& tools, const Moment& moment, Hook hook) const;
  ParticlePass pass(const Tools& tools, const Moment& moment, ParticlePass::Kind kind, Hook hook) const;
  void run(const Tools& tools, const ParticlePass& pass) const;
  void measure(const Tools& tools, const Moment& moment) const;
  void run_global(const Tools& tools, const Moment& moment, Hook hook) const;
  void apply_end_scale(const Tools& tools, const Moment& moment) const;

  const KernelType& type_;
  Place place_;
  IntegratorMemory& memory_;
  Group group_;
  Context context_;
  BoundKernel bound_;
  double particles_, degrees_of_freedom_;
  std::vector<std::size_t> columns_;

  KernelBytes kernel_, earlier_kernel_;  // for this step and the one before, with device pointers
  KernelBytes readable_;                 // with host pointers
  std::optional<Moment> owed_;
  bool is_handed_over_ = false;
};

}  // namespace perdure::engine
