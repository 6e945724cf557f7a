#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "physics/analysis/analyses.hpp"
#include "physics/domains/division.hpp"
#include "physics/domains/domain_load.hpp"
#include "physics/system/model.hpp"
#include "runtime/device/device.hpp"
#include "runtime/ranks/order.hpp"
#include "runtime/recovery/stepper.hpp"
#include "runtime/settings/default_keys.hpp"
#include "runtime/state/memory_plan.hpp"
#include "runtime/state/snapshot.hpp"

// The interface through which the commands run a simulation.
namespace perdure::engine {

struct Energies {
  double potential = 0;
  std::vector<double> by_force;  // one for each of Model::forces
  std::array<double, 6> virial;  // xx, yy, zz, xy, xz, yz: sums of r_a f_b
};

// A kernel that the model uses. `source_hash` is empty for a built-in one.
struct KernelUse {
  std::string name, source_file, source_hash;
  int first_stage;  // of an analysis: 0 if the starting state holds its results, and otherwise none that
                    // comes
  bool is_analysis = false;
};

// The phases of a stage's step, and which of them are fused, in words.
struct StepOutline {
  std::vector<std::string> phases, fusions;
};

// One system on one device, or one rank's domain of it. Plan (the constructor), allocate, start, then
// advance. All ranks plan. From then on only the leader is called, while the others `obey`.
class Simulation final : public Stepper {
 public:
  // Checks the model against the system, and plans. The state is a new system or a checkpoint's.
  // `neighbors_needed` is what an earlier attempt found, and overrides Tuning::max_neighbors.
  // `defaults` receives the default keys of the forces and integrators as they are read, even if this throws.
  // `quantities` are the names of those that trajectories want: see FrameQuantities.
  Simulation(Model model, Snapshot state, int neighbors_needed = 0,
             const std::vector<AnalysisSpec>& analyses = {}, DefaultKeys* defaults = nullptr,
             const std::vector<Setting>& quantities = {}, const Division& division = {});
  ~Simulation() override;

  const MemoryPlan& memory_plan() const;
  int neighbor_capacity() const;
  std::vector<KernelUse> kernels() const;
  std::vector<StepOutline> step_outlines() const;  // by stage
  const Analyses& analyses() const;                // they sample as the steps are taken
  // The first seven are step, time, temperature, pressure, kinetic_energy, potential_energy, total_energy.
  // A stage added at the end can only append columns.
  const std::vector<std::string>& thermo_columns() const;

  // Allocates, and loads the state. A new system gets its forces and is measured. Throws as advance does.
  void start(Device& device, ArenaOptions options = {});

  std::int64_t step() const override;
  std::int64_t final_step() const override;
  void advance(std::int64_t to, bool measure) override;
  std::uint64_t fingerprint() override;
  Tuned tuning() const override;
  void hold_tuning(std::optional<Tuned> tuning) override;

  double time() const;
  // The columns after "step", at the step just measured. Empty for an observable of another stage.
  std::span<const std::optional<double>> thermo();
  Energies energies();           // at the step just measured
  std::vector<double> forces();  // x, y, z for each particle in id order

  // Fills and returns the one planned host copy of the state, which lasts until the next call.
  // A trajectory's frame can do without the analyses' arrays, which may be large.
  const Snapshot& capture(bool with_analyses = true);

  // One of the constructor's `quantities`. Its shape is known from then on, and its memory from `start` on.
  const Array& quantity(const std::string& name) const;
  // A text that changes with whatever its values depend on, but for the physics and the kernel's source.
  const std::string& quantity_definition(const std::string& name) const;
  // Fills it for the present step, in id order. That lasts until the next call for it.
  const Array& measure_quantity(const std::string& name);

  // Does as the leader's simulation says. False for an Order that is not of a Simulation.
  bool obey(const Order& order, Device& device);
  // False once a call has failed on this rank alone, so that the others may be waiting in the midst of it.
  bool is_with_other_ranks() const;
  std::optional<DomainLoad> domain_load() const;

  // For injected faults: corrupts the first particle's x velocity, in its highest clear exponent bit or a low
  // bit.
  enum class Bit { exponent, low };
  void flip(Bit bit);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace perdure::engine
