#include "physics/simulation/simulation.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "physics/model_checks/model_checks.hpp"
#include "physics/simulation/dynamics.hpp"
#include "physics/simulation/thermo_reader.hpp"
#include "physics/system/array_names.hpp"

namespace perdure::engine {
namespace {

Model completed(Model model, const Snapshot& state) {
  if (model.stages.empty()) model.stages.push_back({.dt = 1});  // energies can be measured without one
  model.seed = noise_seed(model.seed, state);
  return model;
}

// How often a stage is asked whether it is done. Counted from its first step, so that batches do not matter.
constexpr std::int64_t steps_between_checks = 64;

}  // namespace

class Simulation::Impl {
 public:
  Impl(Model given, Snapshot given_state, int neighbors_needed, const std::vector<AnalysisSpec>& analyses,
       DefaultKeys& defaults)
      : model(completed(std::move(given), given_state)),
        state(std::move(given_state)),
        dynamics(arena, model, SystemView(state), neighbors_needed, analyses, defaults),
        thermo_reader(arena, model, dynamics.stages()) {
    const SystemView system(state);
    if (!model.allows_unused_keys)
      refuse_unused_keys(model, system, dynamics.field(), dynamics.stages(), defaults);
    refuse_incomplete_physics(model, system, dynamics.field(), dynamics.stages());
    refuse_discontinuous_formulas(model, system, dynamics.field(), dynamics.stages());
  }

  // Within the stage that takes the next step, and at most to its next check.
  void advance_in_stage(std::int64_t to, bool measure) {
    const std::int64_t from = dynamics.step();
    Stage& stage = *std::ranges::upper_bound(dynamics.stages(), from, {}, &Stage::last_step);
    if (stage.is_done != 0) return dynamics.skip_to(std::min(to, stage.last_step));

    const std::int64_t check =
        stage.may_end_early ? from + steps_between_checks - (from - stage.first_step) % steps_between_checks
                            : INT64_MAX;
    const std::int64_t end = std::min({to, stage.last_step, check});
    dynamics.advance(end, measure && end == to);
    Device& device = dynamics.tools().device;
    const auto is_done = [&](Integrator& integrator) {
      return integrator.is_done(device, stage.progress_at(end));
    };
    if (end == check && std::ranges::all_of(stage.integrators, is_done)) {
      stage.is_done = 1;
      dynamics.measure_again();
    }
    if (end < stage.last_step || model.is_trial) return;
    for (Integrator& integrator : stage.integrators) {
      if (const std::string failure = integrator.failure(device); !failure.empty()) {
        fail(Exit::unstable, "the integrator \"{}\" of stage {} ended at step {}, but {}",
             integrator.type().name, stage.index, end, failure);
      }
    }
  }

  Model model;
  Snapshot state;  // until it is on the device
  Arena arena;
  Dynamics dynamics;
  ThermoReader thermo_reader;
};

Simulation::Simulation(Model model, Snapshot state, int neighbors_needed,
                       const std::vector<AnalysisSpec>& analyses, DefaultKeys* defaults) {
  DefaultKeys unused;
  impl_ = std::make_unique<Impl>(std::move(model), std::move(state), neighbors_needed, analyses,
                                 defaults != nullptr ? *defaults : unused);
}

Simulation::~Simulation() = default;

const MemoryPlan& Simulation::plan() const { return impl_->arena.plan(); }
const Analyses& Simulation::analyses() const { return impl_->dynamics.analyses(); }
int Simulation::neighbor_capacity() const { return impl_->dynamics.field().neighbor_capacity(); }
const std::vector<std::string>& Simulation::thermo_columns() const { return impl_->thermo_reader.columns(); }

std::vector<KernelUse> Simulation::kernels() const {
  std::vector<const KernelType*> met;
  std::vector<KernelUse> uses;
  for (int stage = 0; stage < static_cast<int>(impl_->model.stages.size()); ++stage) {
    const auto add = [&](const KernelType& type) {
      if (std::find(met.begin(), met.end(), &type) != met.end()) return;
      met.push_back(&type);
      uses.push_back({type.name, type.source_file, type.source_hash, stage});
    };
    for (const auto& force : impl_->dynamics.field().forces()) {
      if (force->is_active(stage)) add(force->type());
    }
    for (const Integrator& integrator : impl_->dynamics.stages()[stage].integrators) add(integrator.type());
  }
  return uses;
}

void Simulation::start(Device& device, ArenaOptions options) {
  impl_->arena.allocate(device, options);
  impl_->dynamics.start(device, std::exchange(impl_->state, {}));
  if (impl_->dynamics.stage().is_done != 0) impl_->dynamics.measure_again();
}

std::int64_t Simulation::step() const { return impl_->dynamics.step(); }
std::int64_t Simulation::final_step() const { return impl_->dynamics.stages().back().last_step; }
double Simulation::time() const { return impl_->dynamics.stage().time_at(step()); }
void Simulation::advance(std::int64_t to, bool measure) {
  PERDURE_CHECK(to >= step() && to <= final_step());
  while (step() < to) impl_->advance_in_stage(to, measure);
}

Tuned Simulation::tuning() const { return impl_->dynamics.field().tuned(); }
void Simulation::hold_tuning(std::optional<Tuned> tuning) { impl_->dynamics.field().hold(tuning); }

std::uint64_t Simulation::fingerprint() {
  return impl_->dynamics.store().fingerprint(impl_->dynamics.tools().device);
}

std::span<const std::optional<double>> Simulation::thermo() {
  Dynamics& dynamics = impl_->dynamics;
  return impl_->thermo_reader.read(dynamics.tools(), dynamics.stage(), dynamics.moment(step()),
                                   dynamics.current_box());
}

Energies Simulation::energies() {
  return impl_->thermo_reader.energies(impl_->dynamics.tools(), impl_->dynamics.current_box());
}

std::vector<double> Simulation::forces() {
  const auto forces = capture().at(array_names::force).as<const double>();
  return {forces.begin(), forces.end()};
}

const Snapshot& Simulation::capture(bool with_analyses) {
  Dynamics& dynamics = impl_->dynamics;
  return dynamics.store().capture(dynamics.tools().device, step(), dynamics.stage_index(), with_analyses);
}

void Simulation::flip(Bit bit) {
  Device& device = impl_->dynamics.tools().device;
  void* velocity = impl_->dynamics.store().arrays(0).velocities;
  std::uint32_t word = 0;
  device.download(&word, velocity, sizeof(word));
  // Not the very lowest bit, which the next rounding could undo.
  word ^= bit == Bit::low ? 1U << 4 : std::bit_floor(~word & 0x7F800000U);
  device.upload(velocity, &word, sizeof(word));
}

}  // namespace perdure::engine
