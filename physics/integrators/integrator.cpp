#include "physics/integrators/integrator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "physics/loops/system_loops.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

using Kind = ParticlePass::Kind;

const Setting& settings_at(const Integrator::Place& place) {
  return place.model.stages[place.stage].integrators[place.index];
}

BoundKernel bind(const KernelType& type, const Setting& settings, const Context& context,
                 DefaultKeys& defaults) {
  if (!type.allows_other_keys) settings.allow_only(with_parameters({"kind", "group"}, type));
  return {type, {.layers = {settings}, .owner = settings, .context = context}, 1, defaults};
}

}  // namespace

Integrator::Integrator(const KernelType& type, const Place& place, const SystemView& system,
                       IntegratorMemory& memory, Arena& arena, DefaultKeys& defaults)
    : type_(type),
      place_(place),
      memory_(memory),
      group_(group_of(settings_at(place).find("group"), system)),
      context_{place.model.units, place.model.stages[place.stage].dt, system.box.dimensions},
      bound_(bind(type, settings_at(place), context_, defaults)),
      particles_(static_cast<double>(count_members(group_, system))),
      degrees_of_freedom_(type.integrator.prescribes_motion ? 0 : particles_ * system.box.dimensions),
      kernel_(type.size),
      earlier_kernel_(type.size),
      readable_(type.size) {
  bound_.plan_constants(arena, "tables of " + type.name);
}

bool Integrator::scales_axis(int axis) const {
  KernelBytes kernel(type_.size);
  bound_.write(kernel.data(), 0, context_);
  return type_.integrator.scales_axis(kernel.data(), axis);
}

bool Integrator::reports_half_step() const {
  return type_.integrator.reports_half_step != nullptr && type_.integrator.reports_half_step(kernel_.data());
}

void Integrator::claim_columns(std::vector<std::string>& columns, std::size_t fixed_columns) {
  if (type_.integrator.observe == nullptr) return;
  std::vector<std::string> names;
  Observables collector(names);
  bound_.write(readable_.data(), 0, context_);
  type_.integrator.observe(readable_.data(), collector, {});
  for (std::string& name : names) {
    if (place_.index > 0) name += fmt::format("_{}", place_.index);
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

void Integrator::write_kernel(double progress) {
  bound_.write(kernel_.data(), progress, context_);
  bound_.point_to_device(kernel_.data());
  memory_.connect(kernel_.data());
}

void Integrator::install(Device& device, double progress, bool keep_state) {
  write_kernel(progress);
  std::memcpy(earlier_kernel_.data(), kernel_.data(), kernel_.size());
  memory_.install(device, kernel_.data(), keep_state && memory_.first_stage < place_.stage);
}

HookCall Integrator::call(const Tools& tools, const Moment& moment, Hook hook) const {
  const bool is_early = hook == Hook::before_enter || hook == Hook::enter || hook == Hook::before_forces ||
                        hook == Hook::begin_step;
  return {moment.step,
          noise_key(place_.model.seed, Stream::integrator, place_.stage,
                    place_.index * 8 + static_cast<std::uint32_t>(hook)),
          {tools.status, moment.step_in_batch, is_early ? StepPart::before_forces : StepPart::after_forces,
           place_.index},
          tools.field.has_lasting_kicks(place_.stage)};
}

ParticlePass Integrator::pass(const Tools& tools, const Moment& moment, Kind kind, Hook hook) const {
  return {.kind = kind,
          .particles = tools.store.arrays(place_.stage),
          .group = group_,
          .later = call(tools, moment, hook),
          .resident = memory_.resident,
          .scales = memory_.scales,
          .kinetic = memory_.sums};
}

void Integrator::run(const Tools& tools, const ParticlePass& pass) const {
  type_.integrator.particle_pass(tools.device, pass, earlier_kernel_.data(), kernel_.data());
}

void Integrator::measure(const Tools& tools, const Moment& moment) const {
  run(tools, pass(tools, moment, Kind::measure, Hook::after_forces));
  close_sums(tools.device, memory_.sums, memory_.sum_count());
}

void Integrator::run_global(const Tools& tools, const Moment& moment, Hook hook) const {
  const HookCall when = call(tools, moment, hook);
  const Tail tail = tools.field.tail();
  GlobalPass global{
      .hook = hook,
      .resident = memory_.resident,
      .measured = memory_.measured,
      .scales = memory_.scales,
      .geometry = tools.store.arrays(place_.stage).geometry,
      .facts = {moment.step.number, moment.step.time, moment.dt, particles_, degrees_of_freedom_,
                context_.units, type_.integrator.needs_pressure, when.noise_key},
      .report = when.report,
      .kinetic = memory_.sums,
      .virial = tools.field.sums(),
      .energies = tools.field.sums() + ForceField::virial_parts,
      .energy_count = static_cast<std::uint32_t>(tools.field.forces().size()),
      .tail_energy = tail.energy,
      .tail_virial = tail.virial,
      .sum_count = static_cast<std::uint32_t>(memory_.sum_offsets.size())};
  std::copy(memory_.sum_offsets.begin(), memory_.sum_offsets.end(), global.sum_offsets);
  for (std::size_t word = 0; hook == Hook::begin_step && word < type_.size / 4; ++word) {
    const bool differs = std::memcmp(kernel_.data() + 4 * word, earlier_kernel_.data() + 4 * word, 4) != 0;
    global.ramped_words[word / 32] |= differs ? 1U << word % 32 : 0;
  }
  type_.integrator.global_pass(tools.device, global, kernel_.data());
}

void Integrator::apply_end_scale(const Tools& tools, const Moment& moment) const {
  scale_velocities(tools.device, tools.store.arrays(place_.stage), group_, &memory_.scales->after_end,
                   moment.step.number);
}

void Integrator::enter(const Tools& tools, const Moment& moment) {
  if (type_.integrator.has_before_enter) {
    measure(tools, moment);
    run_global(tools, moment, Hook::before_enter);
    apply_end_scale(tools, moment);
  }
  if (type_.integrator.has_enter) run(tools, pass(tools, moment, Kind::enter, Hook::enter));
}

void Integrator::start(const Tools& tools, const Moment& moment) {
  if (!is_resident()) return;
  measure(tools, moment);
  run_global(tools, moment, Hook::start);
  apply_end_scale(tools, moment);
}

void Integrator::begin_step(const Tools& tools, const Moment& moment) {
  if (is_handed_over_) return;
  if (bound_.is_ramped()) {
    std::swap(kernel_, earlier_kernel_);
    write_kernel(moment.progress);
  }
  if (is_resident() && (bound_.is_ramped() || type_.integrator.has_begin_step))
    run_global(tools, moment, Hook::begin_step);
}

void Integrator::before_forces(const Tools& tools, const Moment& moment) {
  if (std::exchange(is_handed_over_, false)) return;
  ParticlePass before = pass(tools, moment, Kind::before, Hook::before_forces);
  if (owed_ && is_resident()) {
    before.owes_end_scale = true;
  } else if (owed_) {
    before.kind = Kind::after_then_before;
    before.earlier = call(tools, *owed_, Hook::after_forces);
  }
  owed_.reset();
  run(tools, before);
}

void Integrator::after_forces(const Tools& tools, const Moment& moment, bool may_owe) {
  if (is_resident() || !may_owe) run(tools, pass(tools, moment, Kind::after, Hook::after_forces));
  if (is_resident() && !type_.integrator.has_end_step) return;
  if (is_resident()) {
    close_sums(tools.device, memory_.sums, memory_.sum_count());
    run_global(tools, moment, Hook::end_step);
    if (!may_owe) apply_end_scale(tools, moment);
  }
  if (may_owe) owed_ = moment;
}

FusedStep Integrator::hand_over(const Tools& tools, const Moment& moment, const Moment& next) {
  begin_step(tools, next);
  is_handed_over_ = true;
  const ParticlePass before = pass(tools, next, Kind::before, Hook::before_forces);
  FusedStep stride{.rule = type_.integrator.fused_rule,
                   .after = call(tools, moment, Hook::after_forces),
                   .before = before.later};
  if (stride.rule == FusedRule::langevin)
    std::memcpy(&stride.langevin, kernel_.data(), sizeof(stride.langevin));
  return stride;
}

void Integrator::observe(const Tools& tools, const Moment& moment, Thermo thermo,
                         std::span<std::optional<double>> row) {
  if (columns_.empty()) return;
  if (type_.integrator.has_measure) measure(tools, moment);
  thermo.particles = particles_;
  thermo.degrees_of_freedom = degrees_of_freedom_;
  Observables observables(columns_, row);
  type_.integrator.observe(read_kernel(tools.device, moment.progress), observables, thermo);
}

const std::byte* Integrator::read_kernel(Device& device, double progress) {
  bound_.write(readable_.data(), progress, context_);
  return memory_.read(device, readable_.data());
}

bool Integrator::is_done(Device& device, double progress) {
  return type_.integrator.stage_is_done(read_kernel(device, progress));
}

std::string Integrator::failure(Device& device) {
  if (type_.integrator.stage_failure != nullptr)
    return type_.integrator.stage_failure(read_kernel(device, 1));
  // A thermostat that only scales velocities, and has no `enter` to give it some.
  const auto target = std::ranges::find(type_.parameters, "temperature", &Parameter::name);
  if (!is_resident() || !type_.integrator.conserves_momentum || type_.integrator.has_enter ||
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
