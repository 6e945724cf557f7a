#include "physics/simulation/simulation.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "physics/analysis/measurement.hpp"
#include "physics/model_checks/model_checks.hpp"
#include "physics/simulation/analysis_inputs.hpp"
#include "physics/simulation/dynamics.hpp"
#include "physics/simulation/frame_quantities.hpp"
#include "physics/simulation/thermo_reader.hpp"
#include "physics/step/domain_pass.hpp"
#include "physics/step/fusion.hpp"
#include "physics/system/array_names.hpp"

namespace perdure::engine {
namespace {

Model completed(Model model, const Snapshot& state) {
  if (model.stages.empty()) model.stages.push_back({.dt = 1});  // energies can be measured without one
  model.seed = noise_seed(model.seed, state);
  return model;
}

std::string occasion_of(const Phase& phase, const Stage& stage) {
  switch (phase.when) {
    case When::always: break;
    case When::energies_wanted:
      return stage.needs_pressure ? ", when they are logged or the barostat needs them"
                                  : ", when they are logged";
    case When::coupling:
    case When::after_coupling: return fmt::format(", every {} steps", phase.integrator->coupling_interval());
    case When::rounding_update: return ", after 10 and 100 steps and at every 1000th";
  }
  return "";
}

StateRegistry::HostCopy host_copy_for(const Division& division) {
  using enum StateRegistry::HostCopy;
  return division.ranks == nullptr ? planned : division.leads() ? paged : none;
}

void refuse_unused_analyses(const Analyses& analyses, const FrameQuantities& quantities) {
  for (const Analyses::OfKernel& analysis : analyses.of_kernels()) {
    if (analysis.keeps_results || quantities.reads(analysis.measurement)) continue;
    analysis.spec.settings.refuse(fmt::format(
        "this would measure nothing, since {}, and no trajectory names one of its quantities in `fields`",
        analysis.sampling.is_wanted() ? "its kernel keeps no results" : "it has no `every`"));
  }
}

}  // namespace

class Simulation::Impl {
 public:
  Impl(Model given, Snapshot given_state, int neighbors_needed, const std::vector<AnalysisSpec>& analyses,
       DefaultKeys& defaults, const std::vector<Setting>& wanted, const Division& division)
      : model(completed(std::move(given), given_state)),
        state(std::move(given_state)),
        ranks(division.ranks),
        registry(host_copy_for(division)),
        dynamics(registry, division.leads() ? registry : unallocated, model, SystemView(state),
                 neighbors_needed, analyses, defaults, division),
        thermo_reader(registry, model, dynamics.stages()),
        quantities(wanted, dynamics, division.leads() ? registry : unallocated) {
    const SystemView system(state);
    plan_analysis_inputs(dynamics, registry, system);
    if (Workspace& work = dynamics.work(); work.domain) work.domain->plan(registry, work.store);
    if (GatheredSystem* gathered = dynamics.gathered()) gathered->finish_plan();
    registry.finish_plan();
    const ForceField& field = dynamics.work().field;
    if (!model.allows_unused_keys) refuse_unused_keys(model, system, field, dynamics.stages(), defaults);
    if (!model.allows_unused_keys && !model.is_trial) refuse_unused_analyses(dynamics.analyses(), quantities);
    refuse_incomplete_physics(model, system, field, dynamics.stages());
    refuse_discontinuous_formulas(model, system, field, dynamics.stages());
  }

  // Runs the work on this rank, while the others do the same. A leader first gives them the order for it.
  template <class Work>
  decltype(auto) together(std::optional<Order> order, const Work& work) {
    if (ranks == nullptr) return work();
    try {
      if (order && ranks->leads()) ranks->from_leader(*order);
      return work();
    } catch (const Failure& failure) {
      is_with_other_ranks = is_of_all_ranks(failure);
      throw;
    } catch (...) {
      is_with_other_ranks = false;
      throw;
    }
  }

  Model model;
  Snapshot state;  // until it is on the device
  Communicator* ranks;
  bool is_with_other_ranks = true;
  StateRegistry registry, unallocated;
  Dynamics dynamics;
  ThermoReader thermo_reader;
  FrameQuantities quantities;
};

Simulation::Simulation(Model model, Snapshot state, int neighbors_needed,
                       const std::vector<AnalysisSpec>& analyses, DefaultKeys* defaults,
                       const std::vector<Setting>& quantities, const Division& division) {
  DefaultKeys unused;
  impl_ = std::make_unique<Impl>(std::move(model), std::move(state), neighbors_needed, analyses,
                                 defaults != nullptr ? *defaults : unused, quantities, division);
}

Simulation::~Simulation() = default;

const MemoryPlan& Simulation::memory_plan() const { return impl_->registry.plan(); }
const Analyses& Simulation::analyses() const { return impl_->dynamics.analyses(); }
int Simulation::neighbor_capacity() const {
  const auto& list = impl_->dynamics.work().list;
  return list ? static_cast<int>(list->view().capacity) : 0;
}
const std::vector<std::string>& Simulation::thermo_columns() const { return impl_->thermo_reader.columns(); }

std::vector<KernelUse> Simulation::kernels() const {
  std::vector<const KernelType*> seen;
  std::vector<KernelUse> uses;
  for (int stage = 0; stage < static_cast<int>(impl_->model.stages.size()); ++stage) {
    const auto add = [&](const KernelType& type) {
      if (std::find(seen.begin(), seen.end(), &type) != seen.end()) return;
      seen.push_back(&type);
      uses.push_back({type.name, type.source_file, type.source_hash, stage});
    };
    for (const auto& force : impl_->dynamics.work().field.forces()) {
      if (force->is_active(stage)) add(force->type());
    }
    for (const Integrator& integrator : impl_->dynamics.stages()[stage].integrators) add(integrator.type());
  }
  for (const Analyses::OfKernel& analysis : analyses().of_kernels()) {
    const KernelType& type = analysis.measurement.type();
    const bool has_run =
        analysis.has_samples || (analysis.is_as_before && impl_->quantities.reads(analysis.measurement));
    const std::string name = "analysis." + type.name;
    if (std::ranges::count(uses, name, &KernelUse::name) == 0)
      uses.push_back({name, type.source_file, type.source_hash, INT_MAX, true});
    if (has_run) std::ranges::find(uses, name, &KernelUse::name)->first_stage = 0;
  }
  return uses;
}

std::vector<StepOutline> Simulation::step_outlines() const {
  std::vector<StepOutline> outlines;
  for (Stage& stage : impl_->dynamics.stages()) {
    StagePlan plan = plan_stage(stage, impl_->dynamics.work());
    Schedule schedule = impl_->model.tuning.fuse ? fuse(plan.step) : Schedule{};
    if (impl_->ranks != nullptr) divide(plan, schedule);
    StepOutline& outline = outlines.emplace_back();
    outline.fusions = schedule.fusions;
    for (const Phase& phase : plan.step) {
      outline.phases.push_back(phase.name + occasion_of(phase, stage));
    }
  }
  return outlines;
}

void Simulation::start(Device& device, ArenaOptions options) {
  impl_->together(Order{Order::Kind::start, {options.separate_buffers ? 1 : 0, options.poison}}, [&] {
    impl_->registry.allocate(device, options);
    impl_->dynamics.start(device, std::exchange(impl_->state, {}));
  });
}

bool Simulation::obey(const Order& order, Device& device) {
  const auto& values = order.values;
  try {
    switch (order.kind) {
      case Order::Kind::start: start(device, {values[0] != 0, static_cast<int>(values[1])}); break;
      case Order::Kind::advance: advance(values[0], values[1] != 0); break;
      case Order::Kind::fingerprint: fingerprint(); break;
      case Order::Kind::thermo: thermo(); break;
      case Order::Kind::capture: capture(values[0] != 0); break;
      case Order::Kind::quantity: impl_->together({}, [&] { impl_->quantities.measure(values[0]); }); break;
      default: return false;
    }
  } catch (const Failure&) {
    if (!is_with_other_ranks()) throw;  // otherwise the leader has the same, and reports it
  }
  return true;
}

std::optional<DomainLoad> Simulation::domain_load() const {
  const auto& domain = impl_->dynamics.work().domain;
  return domain ? std::optional(domain->load()) : std::nullopt;
}

bool Simulation::is_with_other_ranks() const { return impl_->is_with_other_ranks; }

std::int64_t Simulation::step() const { return impl_->dynamics.step(); }
std::int64_t Simulation::final_step() const { return impl_->dynamics.stages().back().last_step; }
double Simulation::time() const { return impl_->dynamics.stage().time_at(step()); }
void Simulation::advance(std::int64_t to, bool measure) {
  impl_->together(Order{Order::Kind::advance, {to, measure ? 1 : 0}}, [&] {
    impl_->dynamics.advance(to, measure);
    impl_->dynamics.work().device->synchronize();  // a sample may still be queued
  });
}

Tuned Simulation::tuning() const {
  const auto& list = impl_->dynamics.work().list;
  return list ? list->schedule().tuned() : Tuned{};
}

void Simulation::hold_tuning(std::optional<Tuned> tuning) {
  if (auto& list = impl_->dynamics.work().list) list->schedule().hold_tuning(tuning);
}

std::uint64_t Simulation::fingerprint() {
  Workspace& work = impl_->dynamics.work();
  return impl_->together(Order{Order::Kind::fingerprint}, [&]() -> std::uint64_t {
    const std::uint64_t own = work.store.fingerprint(*work.device);
    return work.domain ? work.domain->ranks().sum(static_cast<std::int64_t>(own)) : own;
  });
}

std::span<const std::optional<double>> Simulation::thermo() {
  return impl_->together(Order{Order::Kind::thermo}, [&] {
    return impl_->thermo_reader.read(impl_->dynamics.work(), impl_->dynamics.stage(), step());
  });
}

Energies Simulation::energies() {
  Workspace& work = impl_->dynamics.work();
  return impl_->thermo_reader.energies(work, work.current_box(impl_->dynamics.stage()));
}

std::vector<double> Simulation::forces() {
  const auto forces = capture().at(array_names::force).as<const double>();
  return {forces.begin(), forces.end()};
}

const Snapshot& Simulation::capture(bool with_analyses) {
  Dynamics& dynamics = impl_->dynamics;
  return impl_->together(Order{Order::Kind::capture, {with_analyses ? 1 : 0}}, [&]() -> const Snapshot& {
    return impl_->registry.capture(*dynamics.work().device, step(), dynamics.stage().index,
                                   with_analyses ? nullptr : array_names::analysis_folder);
  });
}

const Array& Simulation::quantity(const std::string& name) const { return impl_->quantities.at(name).array; }
const std::string& Simulation::quantity_definition(const std::string& name) const {
  return impl_->quantities.at(name).definition;
}
const Array& Simulation::measure_quantity(const std::string& name) {
  const std::size_t place = impl_->quantities.place_of(name);
  return impl_->together(Order{Order::Kind::quantity, {static_cast<std::int64_t>(place)}},
                         [&]() -> const Array& { return impl_->quantities.measure(place); });
}

void Simulation::flip(Bit bit) {
  Device& device = *impl_->dynamics.work().device;
  void* velocity = impl_->dynamics.work().store.arrays(0).velocities;
  std::uint32_t word = 0;
  device.download(&word, velocity, sizeof(word));
  // Not the very lowest bit, which the next rounding could undo.
  word ^= bit == Bit::low ? 1U << 4 : std::bit_floor(~word & 0x7F800000U);
  device.upload(velocity, &word, sizeof(word));
}

}  // namespace perdure::engine
