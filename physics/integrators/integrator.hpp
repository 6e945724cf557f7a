#pragma once

#include <array>
#include <span>

#include "physics/forces/force_sums.hpp"
#include "physics/integrators/integrator_memory.hpp"
#include "physics/integrators/stage_clock.hpp"

namespace perdure::engine {

// One integrator of one stage: its kernel, with the config's values, on its group. It launches the hooks that
// it is asked to. The stage's plan says which, and when.
class Integrator {
 public:
  struct Inputs {
    const Model& model;
    int stage;
    std::uint32_t index;  // in the stage's list
    const StageClock& clock;
    bool dithers_kicks;  // see ForceField::needs_dithered_kicks
  };
  // What its launches work on.
  struct Target {
    Device& device;
    ParticleArrays particles;
    const ForceSums& force_sums;
    Status* status;
    std::int64_t batch_start;
  };
  // What can be done to each particle, as bits. A launch does its operations in this order.
  enum Operation : unsigned {
    enter = 1,
    after_forces = 2,
    measure = 4,
    end_scale = 8,     // scales the velocity as `end_step`, `start` or `before_enter` asked
    begin_scale = 16,  // and as `begin_step` asked
    before_forces = 32,
  };

  Integrator(const KernelType& type, const Inputs& inputs, const SystemView& system, IntegratorMemory& memory,
             StateRegistry& registry, DefaultKeys& defaults);

  const KernelType& type() const { return type_; }
  const Group& group() const { return group_; }
  bool has_global_hooks() const { return memory_.has_global_hooks(); }
  bool is_ramped() const { return bound_.is_ramped(); }
  double particles() const { return particles_; }
  double degrees_of_freedom() const { return degrees_of_freedom_; }
  // Only for a barostat.
  bool scales_axis(int axis) const;
  // For what is conserved or constrained. Thermostats and the log both count the rest.
  void remove_degrees_of_freedom(double count) { degrees_of_freedom_ -= count; }
  // Adds its observables to the columns, unless they are there.
  void claim_columns(std::vector<std::string>& columns, std::size_t fixed_columns);

  // On beginning a stage and on resuming one; in the latter case, before the state is restored.
  void install(Device& device, std::int64_t step, bool keep_state);

  // Whether one launch can do all of these. It can do any single one.
  bool can_combine(unsigned operations) const;
  // `step` is that of the last operation. With before_forces, the operations that end a step belong to `step
  // - 1`.
  void run(const Target& target, unsigned operations, std::int64_t step);
  // Makes what `measure` added up ready to be read.
  void close_sums(Device& device) const;
  void run_global(const Target& target, Hook hook, std::int64_t step);
  // For a pair launch to run this step's after_forces and the next one's before_forces.
  FusedStep fused_step(const Target& target, std::int64_t step);

  // These ask the kernel on the host, after a step.
  bool reports_half_step(std::int64_t step);
  void observe(const Target& target, std::int64_t step, Thermo thermo, std::span<std::optional<double>> row);
  bool is_done(Device& device, std::int64_t step);
  std::string failure(Device& device);  // empty if all is well

 private:
  struct KernelAtStep {
    KernelBytes bytes;
    std::int64_t step = 0;
  };

  // The struct with that step's parameters and device pointers. It is valid until this is called for `step +
  // 2`.
  const std::byte* kernel_at(std::int64_t step);
  void write_kernel(KernelAtStep& kernel, std::int64_t step);
  // The struct with its present state and host pointers.
  const std::byte* read_kernel(Device& device, double progress);
  HookCall call(const Target& target, Hook hook, std::int64_t step) const;

  const KernelType& type_;
  Inputs inputs_;
  IntegratorMemory& memory_;
  Group group_;
  BoundKernel bound_;
  double particles_, degrees_of_freedom_;
  std::vector<std::size_t> columns_;
  std::array<KernelAtStep, 2> kernels_;  // for even and for odd steps
  KernelBytes readable_;
};

}  // namespace perdure::engine
