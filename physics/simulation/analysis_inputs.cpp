#include "physics/simulation/analysis_inputs.hpp"

#include <algorithm>

#include "physics/analysis/measurement.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

const NamedState& state_read_by(const Analyses::OfKernel& reader, const StateField& field,
                                const ParticleStore& store) {
  const auto refuse = [&](const std::string& why) {
    reader.spec.settings.refuse(fmt::format("the kernel \"{}\" reads the state {}, {}",
                                            reader.measurement.type().name, in_quotes(field.name), why));
  };
  if (field.offset >= reader.measurement.type().size) refuse("which is not its member");
  std::vector<std::string> names;
  for (const NamedState& state : store.states()) names.push_back(state.name);
  const auto owners = std::ranges::count(names, field.name);
  if (owners == 0) {
    refuse("which no force or integrator of this config has" +
           (names.empty() ? "" : suggestion(field.name, names)));
  }
  if (owners > 1) refuse("but several integrators have one of that name, each its own");
  const NamedState& state = *std::ranges::find(store.states(), field.name, &NamedState::name);
  if (state.saved.scalar != field.scalar || state.saved.columns != field.count)
    refuse("but gives it another type than the kernel that writes it");
  return state;
}

// Such noise is white, so all its weight lies within one step.
void refuse_skipped_noise(const Analyses::OfKernel& reader, const Workspace& work, const SystemView& system) {
  if (reader.sampling.every() == 1) return;
  for (const int stage : reader.sampling.stages()) {
    if (!work.field.has_pair_noise(work.model, system, stage)) continue;
    reader.spec.settings.at("every").refuse(fmt::format(
        "must be 1: a pair force of stage {} draws new noise in every step, which the integral must take in",
        stage));
  }
}

void refuse_damping(const Analyses::OfKernel& reader, const Workspace& work, const SystemView& system) {
  for (const int stage : reader.sampling.stages()) {
    std::string bath =
        work.field.has_pair_noise(work.model, system, stage) ? "the noise of a pair force" : "";
    for (const Setting& settings : work.model.stages[stage].integrators) {
      const KernelType& type = find_integrator(settings);
      if (type.integrator.is_heat_bath) bath = fmt::format("the integrator \"{}\"", type.name);
    }
    if (bath.empty()) continue;
    reader.spec.settings.refuse(fmt::format(
        "in stage {}, {} exchanges heat with each particle, which damps what this measures; choose `stages` "
        "under \"nve\", \"bussi\" or \"nose_hoover\"",
        stage, bath));
  }
}

}  // namespace

void plan_analysis_inputs(Dynamics& dynamics, StateRegistry& registry, const SystemView& system) {
  Workspace& work = dynamics.work();
  GatheredSystem* gathered = dynamics.gathered();
  for (const Analyses::OfKernel& reader : dynamics.analyses().of_kernels()) {
    const KernelType& type = reader.measurement.type();
    const auto& loops = type.loops_as<AnalysisLoops>();
    if (loops.shares) work.plan_shares(registry, system, *loops.shares, reader.spec.settings);
    if (loops.shares && gathered != nullptr) gathered->plan_shares();
    work.samples_virial |= loops.needs_pressure;
    if (loops.integrates_forces) refuse_skipped_noise(reader, work, system);
    if (loops.needs_undamped_motion) refuse_damping(reader, work, system);
    for (const StateField& field : type.shared_state) {
      const NamedState& state = state_read_by(reader, field, work.store);
      reader.measurement.connect(field, gathered != nullptr ? gathered->plan_state(state) : &state.values);
    }
  }
}

}  // namespace perdure::engine
