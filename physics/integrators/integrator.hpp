#pragma once

#include <span>

#include "physics/constraints/constraints.hpp"
#include "physics/forces/force_sums.hpp"
#include "physics/integrators/integrator_memory.hpp"
#include "physics/integrators/stage_clock.hpp"

namespace perdure::engine {

// One integrator of one stage: its kernel, with the config's values, on its group. It launches the hooks that
// it is asked to, and keeps what they do on the constraints. The stage's plan says which, and when.
class Integrator {
 public:
  struct Inputs {
    const Model& model;
    int stage;
    std::uint32_t index;  // in the stage's list
    const StageClock& clock;
    bool dithers_kicks;  // see ForceField::needs_dithered_kicks
    bool feels_torques;
    const Constraints* constraints;  // null if the system has none
  };
  // What its launches work on.
  struct Target {
    Device& device;
    ParticleArrays particles;
    ForceSums& force_sums;
    BatchClock clock;
  };
  // What it can launch, as bits. A launch does its operations in this order.
  enum Operation : unsigned {
    // On each particle.
    enter = 1U << 0,
    after_forces = 1U << 1,
    measure = 1U << 2,
    end_scale = 1U << 3,    // scales the velocity as `end_step`, `start` or `before_enter` asked
    begin_scale = 1U << 4,  // and as `begin_step` asked
    before_forces = 1U << 5,
    // On the whole group. The three hooks after the first close what `measure` added up.
    close_force_sums = 1U << 6,
    before_enter = 1U << 7,
    start = 1U << 8,
    end_step = 1U << 9,
    begin_step = 1U << 10,
  };
  static bool is_global(unsigned operations) { return operations >= close_force_sums; }

  Integrator(const KernelType& type, const Inputs& inputs, const SystemView& system, IntegratorMemory& memory,
             StateRegistry& registry, DefaultKeys& defaults);

  const KernelType& type() const { return type_; }
  const Group& group() const { return group_; }
  bool has_global_hooks() const { return memory_.has_global_hooks(); }
  bool is_ramped() const { return bound_.is_ramped(); }
  // Its end_step runs in every so many steps, counted from the stage's first, and its begin_step in the next.
  std::int64_t coupling_interval() const { return coupling_interval_; }
  std::int64_t steps_to_coupling(std::int64_t step) const {
    return coupling_interval_ - (step - inputs_.clock.first_step) % coupling_interval_;
  }
  bool is_coupled_at(std::int64_t step) const { return steps_to_coupling(step) == coupling_interval_; }
  double particles() const { return particles_; }
  double degrees_of_freedom() const { return degrees_of_freedom_; }
  // Whether any holds a particle that it moves. Prescribed motion heeds none.
  bool has_constraints() const { return constraints_ > 0; }
  ClusterJob clusters(const ParticleArrays& particles) const {
    return {inputs_.constraints->arrays(), particles, group_};
  }
  std::span<ExactSum> sums() const { return {memory_.sums, memory_.sum_count()}; }  // that `measure` adds to
  // Only for a barostat.
  bool scales_axis(int axis) const;
  // For what is conserved or constrained. Thermostats and the log both count the rest.
  void remove_degrees_of_freedom(double count) { degrees_of_freedom_ -= count; }
  // Adds its observables to the columns, unless they are there.
  void claim_columns(std::vector<std::string>& columns, std::size_t fixed_columns);

  // On beginning a stage and on resuming one; in the latter case, before the state is restored.
  void install(Device& device, std::int64_t step, bool keep_state);

  // Under a ramp, before a batch.
  StepTable& table() { return memory_.table; }
  void write_step(std::int64_t step);

  // Whether one launch can do all of these. It can do any single one but close_force_sums.
  bool can_combine(unsigned operations) const;
  // `step` is that of the last operation. With one that begins a step, those that end one belong to `step -
  // 1`.
  void run(const Target& target, unsigned operations, std::int64_t step);
  // What of these a pair launch can do in place of `run`.
  FusedStep::Work fusable_work(unsigned operations) const;
  FusedStep fused_step(const Target& target, unsigned operations, std::int64_t step) const;

  HookCall call(const Target& target, Hook hook, std::int64_t step) const;

  // The length of the last kick, if the global hooks see the velocities of half steps; otherwise 0.
  double unmeasured_kick_time(std::int64_t step) const;

  // These ask the kernel on the host, after a step.
  // The same for the log.
  double unreported_kick_time(std::int64_t step);
  bool observes_sums() const {
    return !columns_.empty() && type_.integrator.has_measure;
  }  // which must be closed
  void observe(Device& device, std::int64_t step, Thermo thermo, std::span<std::optional<double>> row);
  bool is_done(Device& device, std::int64_t step);
  std::string failure(Device& device);  // empty if all is well

 private:
  void run_on_particles(const Target& target, unsigned operations, std::int64_t step);
  void run_constrained(const Target& target, const ParticlePass& pass, const KineticSums& kinetic) const;
  void run_global(const Target& target, unsigned operations, std::int64_t step);
  StepRows baths() const;  // its Baoab base, if it has one
  // What the hooks see.
  StepRows kernels() const;
  // The struct with its present state and host pointers.
  const std::byte* read_kernel(Device& device, double progress);

  const KernelType& type_;
  Inputs inputs_;
  IntegratorMemory& memory_;
  Group group_;
  BoundKernel bound_;
  double particles_, constraints_, degrees_of_freedom_;
  bool moves_everyone_, has_massless_;
  std::vector<std::size_t> columns_;
  std::int64_t coupling_interval_ = 1;
  KernelBytes readable_;
};

}  // namespace perdure::engine
