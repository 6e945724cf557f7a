#include "physics/integrators/integrator.hpp"

#include <algorithm>

#include "physics/loops/system_loops.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using Kind = ParticlePass::Kind;

const Setting& settings_at(const Integrator::Inputs& inputs) {
  return inputs.model.stages[inputs.stage].integrators[inputs.index];
}

BoundKernel bind(const KernelType& type, const Setting& settings, const Context& context,
                 DefaultKeys& defaults) {
  if (!type.allows_other_keys) settings.allow_only(with_parameters({"kind", "group"}, type));
  return {type, {.layers = {settings}, .owner = settings, .context = context}, 1, defaults};
}

}  // namespace

Integrator::Integrator(const KernelType& type, const Inputs& inputs, const SystemView& system,
                       IntegratorMemory& memory, StateRegistry& registry, DefaultKeys& defaults)
    : type_(type),
      inputs_(inputs),
      memory_(memory),
      group_(group_of(settings_at(inputs).find("group"), system)),
      bound_(bind(type, settings_at(inputs), inputs.clock.context, defaults)),
      particles_(static_cast<double>(count_moved(group_, system))),
      constraints_(inputs.constraints == nullptr || type.integrator.prescribes_motion
                       ? 0
                       : static_cast<double>(inputs.constraints->count_in(group_, system))),
      degrees_of_freedom_(
          type.integrator.prescribes_motion ? 0 : particles_ * system.box.dimensions - constraints_),
      moves_everyone_(particles_ == static_cast<double>(system.size())),
      has_massless_(particles_ < static_cast<double>(count_members(group_, system))),
      readable_(type.size) {
  if (particles_ == 0)
    settings_at(inputs).refuse("none of its particles has a mass, so it would move nothing");
  if (has_constraints() && type.integrator.is_overdamped) {
    settings_at(inputs).refuse(
        "constraints need an integrator with inertia; use \"langevin\" with a short damping_time, or stiff "
        "bonds");
  }
  bound_.plan_constants(registry, "tables of " + type.name);
  memory.is_ever_ramped |= is_ramped();
  if (type.integrator.coupling_interval == nullptr) return;
  bound_.write(readable_.data(), 0, inputs.clock.context);
  coupling_interval_ = type.integrator.coupling_interval(readable_.data());
  if (coupling_interval_ < 1)
    settings_at(inputs).refuse(
        fmt::format("its coupling_interval is {}, and must be at least 1", coupling_interval_));
  // The few steps of `test-kernels` must reach the hooks.
  if (inputs.model.is_trial) coupling_interval_ = std::min<std::int64_t>(coupling_interval_, 7);
}

bool Integrator::scales_axis(int axis) const {
  KernelBytes kernel(type_.size);
  bound_.write(kernel.data(), 0, inputs_.clock.context);
  return type_.integrator.scales_axis(kernel.data(), axis);
}

void Integrator::claim_columns(std::vector<std::string>& columns, std::size_t fixed_columns) {
  if (type_.integrator.observe == nullptr) return;
  std::vector<std::string> names;
  Observables collector(names);
  bound_.write(readable_.data(), 0, inputs_.clock.context);
  type_.integrator.observe(readable_.data(), collector, {});
  for (std::string& name : names) {
    if (inputs_.index > 0) name += fmt::format("_{}", inputs_.index);
    const auto column =
        static_cast<std::size_t>(std::find(columns.begin(), columns.end(), name) - columns.begin());
    if (column < fixed_columns || !is_identifier(name)) {
      refuse_input(
          "the integrator \"{}\" has an observable \"{}\": the name must be of letters, digits and _, and "
          "no standard column's",
          type_.name, name);
    }
    if (column == columns.size()) columns.push_back(name);
    columns_.push_back(column - 1);  // a row has no step
  }
}

void Integrator::write_step(std::int64_t step) {
  std::byte* kernel = table().row(step);
  bound_.write(kernel, inputs_.clock.progress_at(step), inputs_.clock.context);
  bound_.point_to_device(kernel);
  memory_.connect(kernel);
}

void Integrator::install(Device& device, std::int64_t step, bool keep_state) {
  table().set_ramped(is_ramped());
  write_step(step);
  table().upload(device, step, step);
  memory_.install(device, table().row(step), keep_state && memory_.first_stage < inputs_.stage);
}

StepRows Integrator::kernels() const {
  return has_global_hooks() ? StepRows{memory_.device_struct} : memory_.table.on_device();
}

StepRows Integrator::baths() const {
  StepRows rows = kernels();
  rows.first += type_.integrator.baoab_offset;
  return rows;
}

HookCall Integrator::call(const Target& target, Hook hook, std::int64_t step) const {
  const bool is_early = hook == Hook::before_enter || hook == Hook::enter || hook == Hook::before_forces ||
                        hook == Hook::begin_step;
  return {target.clock.at(step, is_early ? StepPart::before_forces : StepPart::after_forces, inputs_.index),
          noise_key(inputs_.model.seed, Stream::integrator, inputs_.stage,
                    inputs_.index * 8 + static_cast<std::uint32_t>(hook)),
          inputs_.dithers_kicks};
}

// These are the forms of ParticleLoop and GlobalLoop.
bool Integrator::can_combine(unsigned operations) const {
  if (is_global(operations)) return (operations & ~(close_force_sums | begin_step)) == end_step;
  const auto& traits = type_.integrator;
  if (operations == (after_forces | before_forces)) {
    return (!has_global_hooks() || traits.coupling_interval != nullptr) &&
           (!has_constraints() || traits.splitting != Splitting::none);
  }
  if (operations == (after_forces | measure))
    return traits.has_end_step && (!has_constraints() || (traits.inherits_kick && !traits.has_measure));
  return has_global_hooks() && (operations & ~(end_scale | begin_scale)) == before_forces;
}

void Integrator::run(const Target& target, unsigned operations, std::int64_t step) {
  if (is_global(operations)) return run_global(target, operations, step);
  if (operations != end_scale && operations != begin_scale) return run_on_particles(target, operations, step);
  const auto* factors = operations == end_scale ? &memory_.scales->after_end : &memory_.scales->after_begin;
  scale_velocities(target.device, target.particles, group_, factors, target.clock.at(step));
}

void Integrator::run_on_particles(const Target& target, unsigned operations, std::int64_t step) {
  const auto has = [operations](Operation operation) { return (operations & operation) != 0; };
  const Kind kind = has(enter)           ? Kind::enter
                    : has(before_forces) ? (has(after_forces) ? Kind::after_then_before : Kind::before)
                    : has(after_forces)  ? Kind::after
                                         : Kind::measure;
  const Hook last_hook = has(enter)           ? Hook::enter
                         : has(before_forces) ? Hook::before_forces
                                              : Hook::after_forces;
  ParticlePass pass{
      .kind = kind,
      .particles = target.particles,
      .group = group_,
      .has_massless = has_massless_,
      .earlier = call(target, Hook::after_forces, kind == Kind::after_then_before ? step - 1 : step),
      .later = call(target, last_hook, step),
      .kernels = kernels(),
      .scales = memory_.scales,
      .applies_end_scale = has(end_scale),
      .applies_begin_scale = has(begin_scale),
      .measures = has(measure),
      .sums = memory_.sums};
  // They are all zero then, and need not be read.
  if (!inputs_.feels_torques && (has(before_forces) || has(after_forces))) pass.particles.torques = nullptr;
  const KineticSums kinetic{pass.measures ? pass.sums : nullptr, type_.integrator.needs_pressure,
                            static_cast<Real>(unmeasured_kick_time(step))};
  if (has_constraints() && kind != Kind::measure) return run_constrained(target, pass, kinetic);
  type_.integrator.particle_pass(target.device, pass);
  if (kind == Kind::measure && kinetic.kick_time != 0)
    add_kick_energy(target.device, clusters(target.particles), pass.later, kinetic);
}

void Integrator::run_constrained(const Target& target, const ParticlePass& pass,
                                 const KineticSums& kinetic) const {
  const auto& traits = type_.integrator;
  const ClusterJob job = clusters(target.particles);
  if (pass.kind == Kind::after && traits.inherits_kick)
    return kick_clusters(target.device, job, pass.later, kinetic);
  const bool moves = pass.kind == Kind::before || pass.kind == Kind::after_then_before;
  if (moves && traits.splitting != Splitting::none)
    return move_clusters(target.device, job, pass, traits.splitting, baths());

  if (moves && !traits.relaxes) keep_bonds(target.device, job, pass.later);
  traits.particle_pass(target.device, pass);
  if (moves && !traits.relaxes) return constrain_positions(target.device, job, pass.later);
  if (moves) return move_onto_constraints(target.device, job, pass.later);
  project_velocities(target.device, job, pass.later);
}

void Integrator::run_global(const Target& target, unsigned operations, std::int64_t step) {
  const auto has = [operations](Operation operation) { return (operations & operation) != 0; };
  const Hook reading = has(before_enter) ? Hook::before_enter : has(start) ? Hook::start : Hook::end_step;
  const Context& context = inputs_.clock.context;
  GlobalPass pass{.reads_sums = operations != begin_step,
                  .begins_step = has(begin_step),
                  .only_ramps = !is_coupled_at(step - 1),
                  .reading_hook = reading,
                  .reading = call(target, reading, has(end_step) && has(begin_step) ? step - 1 : step),
                  .beginning = call(target, Hook::begin_step, step),
                  .device_struct = memory_.device_struct,
                  .ramped = table().on_device(),
                  .measured = memory_.measured,
                  .scales = memory_.scales,
                  .geometry = target.particles.geometry,
                  .facts = {.dt = context.dt,
                            .particles = particles_,
                            .constraints = constraints_,
                            .degrees_of_freedom = degrees_of_freedom_,
                            .units = context.units,
                            .has_pressure = type_.integrator.needs_pressure},
                  .sums = memory_.sums,
                  .sum_count = static_cast<std::uint32_t>(memory_.sum_offsets.size()),
                  .force_sums = target.force_sums.virial(),
                  .forces = static_cast<std::uint32_t>(target.force_sums.force_count()),
                  .closes_force_sums = has(close_force_sums),
                  .tails = target.force_sums.total_tails().on_device()};
  std::ranges::copy(memory_.sum_offsets, pass.sum_offsets);
  type_.integrator.global_pass(target.device, pass);
}

FusedStep::Work Integrator::fusable_work(unsigned operations) const {
  const auto& traits = type_.integrator;
  if (!moves_everyone_ || has_constraints()) return FusedStep::Work::none;
  if (operations == (after_forces | before_forces) && traits.splitting != Splitting::none)
    return FusedStep::Work::kick_and_move;
  const bool only_kicks =
      operations == (after_forces | measure) && traits.inherits_kick && !traits.has_measure;
  return only_kicks ? FusedStep::Work::kick_and_measure : FusedStep::Work::none;
}

FusedStep Integrator::fused_step(const Target& target, unsigned operations, std::int64_t step) const {
  const FusedStep::Work work = fusable_work(operations);
  return {.work = work,
          .splitting = type_.integrator.splitting,
          .after = call(target, Hook::after_forces, work == FusedStep::Work::kick_and_move ? step - 1 : step),
          .before = call(target, Hook::before_forces, step),
          .kinetic_sums = memory_.sums,
          .sums_by_axis = type_.integrator.needs_pressure,
          .baoab = baths()};
}

// Constraints allow steps so long that whole-step velocities read cold: water by 2 K at 2 fs.
double Integrator::unmeasured_kick_time(std::int64_t step) const {
  const auto& traits = type_.integrator;
  const bool is_thermostat = traits.has_end_step && traits.inherits_kick && !traits.relaxes;
  return has_constraints() && is_thermostat && step > inputs_.clock.first_step ? inputs_.clock.dt / 2 : 0;
}

double Integrator::unreported_kick_time(std::int64_t step) {
  const auto reports_half_step = type_.integrator.reports_half_step;
  const bool undoes_kick =
      step > inputs_.clock.first_step && reports_half_step != nullptr && reports_half_step(table().row(step));
  return undoes_kick ? inputs_.clock.dt / 2 : unmeasured_kick_time(step);
}

void Integrator::observe(Device& device, std::int64_t step, Thermo thermo,
                         std::span<std::optional<double>> row) {
  if (columns_.empty()) return;
  thermo.particles = particles_;
  thermo.degrees_of_freedom = degrees_of_freedom_;
  Observables observables(columns_, row);
  const std::byte* kernel = read_kernel(device, inputs_.clock.progress_at(step));
  memory_.read_latest_sums(device);
  type_.integrator.observe(kernel, observables, thermo);
}

const std::byte* Integrator::read_kernel(Device& device, double progress) {
  bound_.write(readable_.data(), progress, inputs_.clock.context);
  return memory_.read(device, readable_.data());
}

bool Integrator::is_done(Device& device, std::int64_t step) {
  return type_.integrator.stage_is_done(read_kernel(device, inputs_.clock.progress_at(step)));
}

std::string Integrator::failure(Device& device) {
  if (type_.integrator.stage_failure != nullptr)
    return type_.integrator.stage_failure(read_kernel(device, 1));
  // A thermostat that only scales velocities, and has no `enter` to give it some.
  const auto target = std::ranges::find(type_.parameters, "temperature", &Parameter::name);
  if (!has_global_hooks() || !type_.integrator.conserves_momentum || type_.integrator.has_enter ||
      target == type_.parameters.end() ||
      (target->type != Parameter::Type::real32 && target->type != Parameter::Type::real64) ||
      !(bound_.value(*target, 1) > 0))
    return "";
  Measured measured;
  device.download(&measured, memory_.measured, sizeof(measured));
  if (measured.twice_kinetic != Vec3d{}) return "";
  return "its particles are still at rest; give them velocities with system.temperature";
}

}  // namespace perdure::engine
