#include "physics/integrators/integrator.hpp"

#include <algorithm>
#include <cstring>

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
      particles_(static_cast<double>(count_members(group_, system))),
      degrees_of_freedom_(type.integrator.prescribes_motion ? 0 : particles_ * system.box.dimensions),
      kernels_{{{KernelBytes(type.size)}, {KernelBytes(type.size)}}},
      readable_(type.size) {
  bound_.plan_constants(registry, "tables of " + type.name);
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

void Integrator::write_kernel(KernelAtStep& kernel, std::int64_t step) {
  kernel.step = step;
  bound_.write(kernel.bytes.data(), inputs_.clock.progress_at(step), inputs_.clock.context);
  bound_.point_to_device(kernel.bytes.data());
  memory_.connect(kernel.bytes.data());
}

const std::byte* Integrator::kernel_at(std::int64_t step) {
  KernelAtStep& kernel = kernels_[step % 2];
  if (is_ramped() && kernel.step != step) write_kernel(kernel, step);
  return kernel.bytes.data();
}

void Integrator::install(Device& device, std::int64_t step, bool keep_state) {
  for (KernelAtStep& kernel : kernels_) write_kernel(kernel, step);
  memory_.install(device, kernel_at(step), keep_state && memory_.first_stage < inputs_.stage);
}

HookCall Integrator::call(const Target& target, Hook hook, std::int64_t step) const {
  const bool is_early = hook == Hook::before_enter || hook == Hook::enter || hook == Hook::before_forces ||
                        hook == Hook::begin_step;
  return {inputs_.clock.step_at(step),
          noise_key(inputs_.model.seed, Stream::integrator, inputs_.stage,
                    inputs_.index * 8 + static_cast<std::uint32_t>(hook)),
          {target.status, static_cast<std::uint32_t>(step - target.batch_start),
           is_early ? StepPart::before_forces : StepPart::after_forces, inputs_.index},
          inputs_.dithers_kicks};
}

// These are the forms of ParticleLoop.
bool Integrator::can_combine(unsigned operations) const {
  if (!has_global_hooks()) return operations == (after_forces | before_forces);
  if (operations == (after_forces | measure)) return type_.integrator.has_end_step;
  return (operations & ~(end_scale | begin_scale)) == before_forces;
}

void Integrator::run(const Target& target, unsigned operations, std::int64_t step) {
  if (operations == end_scale || operations == begin_scale) {
    const auto* factors = operations == end_scale ? &memory_.scales->after_end : &memory_.scales->after_begin;
    return scale_velocities(target.device, target.particles, group_, factors, step);
  }
  const auto has = [operations](Operation operation) { return (operations & operation) != 0; };
  const Kind kind = has(enter)           ? Kind::enter
                    : has(before_forces) ? (has(after_forces) ? Kind::after_then_before : Kind::before)
                    : has(after_forces)  ? Kind::after
                                         : Kind::measure;
  const Hook last_hook = has(enter)           ? Hook::enter
                         : has(before_forces) ? Hook::before_forces
                                              : Hook::after_forces;
  const std::int64_t first_step = kind == Kind::after_then_before ? step - 1 : step;
  const ParticlePass pass{.kind = kind,
                          .particles = target.particles,
                          .group = group_,
                          .earlier = call(target, Hook::after_forces, first_step),
                          .later = call(target, last_hook, step),
                          .device_struct = memory_.device_struct,
                          .scales = memory_.scales,
                          .applies_end_scale = has(end_scale),
                          .applies_begin_scale = has(begin_scale),
                          .measures = has(measure),
                          .sums = memory_.sums};
  type_.integrator.particle_pass(target.device, pass, kernel_at(first_step), kernel_at(step));
}

void Integrator::close_sums(Device& device) const {
  engine::close_sums(device, memory_.sums, memory_.sum_count());
}

void Integrator::run_global(const Target& target, Hook hook, std::int64_t step) {
  const HookCall when = call(target, hook, step);
  const Context& context = inputs_.clock.context;
  const Tail tail = target.force_sums.total_tail();
  GlobalPass global{.hook = hook,
                    .device_struct = memory_.device_struct,
                    .measured = memory_.measured,
                    .scales = memory_.scales,
                    .geometry = target.particles.geometry,
                    .facts = {step, when.step.time, context.dt, particles_, degrees_of_freedom_,
                              context.units, type_.integrator.needs_pressure, when.noise_key},
                    .report = when.report,
                    .sums = memory_.sums,
                    .virial = target.force_sums.virial(),
                    .energies = target.force_sums.energies(),
                    .energy_count = static_cast<std::uint32_t>(target.force_sums.force_count()),
                    .tail_energy = tail.energy,
                    .tail_virial = tail.virial,
                    .sum_count = static_cast<std::uint32_t>(memory_.sum_offsets.size())};
  std::copy(memory_.sum_offsets.begin(), memory_.sum_offsets.end(), global.sum_offsets);
  const std::byte* kernel = kernel_at(step);
  if (hook == Hook::begin_step && is_ramped()) {
    const std::byte* earlier = kernel_at(step - 1);
    for (std::size_t word = 0; word < type_.size / 4; ++word) {
      const bool differs = std::memcmp(kernel + 4 * word, earlier + 4 * word, 4) != 0;
      global.ramped_words[word / 32] |= differs ? 1U << word % 32 : 0;
    }
  }
  type_.integrator.global_pass(target.device, global, kernel);
}

FusedStep Integrator::fused_step(const Target& target, std::int64_t step) {
  FusedStep fused{.splitting = type_.integrator.splitting,
                  .after = call(target, Hook::after_forces, step),
                  .before = call(target, Hook::before_forces, step + 1)};
  // Only before_forces has parameters.
  if (fused.splitting == Splitting::baoab) fused.baoab = type_.integrator.as_baoab(kernel_at(step + 1));
  return fused;
}

bool Integrator::reports_half_step(std::int64_t step) {
  return type_.integrator.reports_half_step != nullptr && type_.integrator.reports_half_step(kernel_at(step));
}

void Integrator::observe(const Target& target, std::int64_t step, Thermo thermo,
                         std::span<std::optional<double>> row) {
  if (columns_.empty()) return;
  if (type_.integrator.has_measure) {
    run(target, measure, step);
    close_sums(target.device);
  }
  thermo.particles = particles_;
  thermo.degrees_of_freedom = degrees_of_freedom_;
  Observables observables(columns_, row);
  type_.integrator.observe(read_kernel(target.device, inputs_.clock.progress_at(step)), observables, thermo);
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
