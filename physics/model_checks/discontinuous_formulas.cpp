// Refuses formulas for bonded terms and particles whose energy jumps, since a jump exerts no force.

#include <algorithm>

#include "physics/forces/acted_on.hpp"
#include "physics/forces/force.hpp"
#include "physics/forces/tabulated/field_scan.hpp"
#include "physics/forces/tabulated/formula_kernels.hpp"
#include "physics/forces/tabulated/jumps.hpp"
#include "physics/model_checks/model_checks.hpp"
#include "physics/particles/group.hpp"
#include "runtime/os/failure.hpp"

namespace perdure::engine {
namespace {

// There may be an entry for each term or particle. Of more than this many, only some are scanned.
constexpr std::size_t scanned_entries_max = 1024;

[[noreturn]] void refuse_jump(const Force& force, std::size_t entry, const std::string& where) {
  force.spec().settings.refuse(fmt::format(
      "{}the energy jumps {}, and a jump exerts no force. Make the pieces meet, or smooth the step "
      "with tanh; or give the force allow_jumps = true",
      force.entry_count() > 1 ? "for " + force.subject(entry) + ", " : "", where));
}

bool allows_jumps(const Force& force, const Model& model) {
  return model.allows_unused_keys || force.spec().settings.boolean_or("allow_jumps", false);
}

// Angles are sampled evenly, and lengths evenly in their logarithm.
void check_term_formula(const Force& force, std::size_t entry, const Box& box) {
  const bool is_bond = force.type().family == Family::bond;
  const formula::Program& program =
      is_bond ? static_cast<const formula::BondKernel*>(force.kernel(entry))->program
              : static_cast<const formula::AngleKernel*>(force.kernel(entry))->program;
  if (!formula::may_jump(program)) return;
  constexpr double e_folds = 16;
  const double longest = std::min(box.max_cutoff(), norm(box.lengths));
  const bool is_angle = force.type().family == Family::angle;
  const double first_angle = is_angle ? 0 : -math::pi;
  const auto variable = [&](double share) {
    return is_bond ? longest * math::exp(e_folds * (share - 1))
                   : first_angle + (math::pi - first_angle) * share;
  };
  const auto jump = formula::find_jump([&](double share) {
    const double value = variable(share);
    formula::Dual<1> u = program.run<1>(&value);
    u.slope[0] *= is_bond ? e_folds * value : math::pi - first_angle;
    return u;
  });
  if (jump)
    refuse_jump(force, entry,
                fmt::format("by {:.3g} at {} = {:.6g}", jump->height,
                            is_bond    ? "r"
                            : is_angle ? "theta"
                                       : "phi",
                            variable(jump->at)));
}

formula::FieldScan::Conditions conditions_in(const Stage& stage, const Model& model, const SystemView& system,
                                             const ForceField& field) {
  formula::FieldScan::Conditions conditions{.cutoff = field.longest_cutoff(stage.index)};
  for (std::size_t i = 0; i < system.velocities.size(); ++i) {
    const Vec3d velocity = system.velocities[i].as<double>();
    conditions.thermal_energy += system.masses[i] * dot(velocity, velocity);
  }
  conditions.thermal_energy *=
      model.units.mv2_to_energy / (static_cast<double>(system.size()) * system.box.dimensions);
  const auto note_thermostat = [&](const Setting& table) {
    const auto given = table.find("temperature");
    if (!given) return;
    for (const Setting& value :
         given->kind() == Setting::Kind::table ? given->entries() : std::vector{*given}) {
      if (value.kind() != Setting::Kind::real && value.kind() != Setting::Kind::integer) continue;
      conditions.thermal_energy = std::max(conditions.thermal_energy, model.units.boltzmann * value.real());
      conditions.is_thermalised = true;
    }
  };
  for (int index = 0; index <= stage.index; ++index)
    std::ranges::for_each(model.stages[index].integrators, note_thermostat);
  for (const auto& force : field.forces()) {
    if (force->type().family == Family::pair && force->is_active(stage.index))
      note_thermostat(force->spec().settings);
  }
  return conditions;
}

// For each entry of the force: some particles, in shares of the box's edges.
std::vector<std::vector<Vec3d>> places_by_entry(const Force& force, const SystemView& system) {
  const FieldEntries entries(force.type(), force.spec().settings, system);
  const auto stride = static_cast<std::uint32_t>(count_members(entries.group, system) / 4096 + 1);
  std::vector<std::vector<Vec3d>> places(entries.types.size());
  std::vector<std::uint32_t> seen(places.size());
  for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
    const std::uint32_t entry = entries.entry_of(system, id_index);
    if (entry != FieldTargets::no_entry && seen[entry]++ % stride == 0)
      places[entry].push_back(system.box.to_fractions(system.position(id_index) - system.box.origin));
  }
  return places;
}

// Of many particles with entries of their own, those nearest to a periodic face are the likeliest to reach
// it.
void keep_nearest_to_faces(std::vector<std::vector<Vec3d>>& places, const Box& box) {
  if (places.size() <= scanned_entries_max) return;
  std::vector<std::pair<double, std::size_t>> by_depth;
  for (std::size_t entry = 0; entry < places.size(); ++entry) {
    double depth = INFINITY;
    for (int axis = 0; axis < box.dimensions; ++axis) {
      const double share = places[entry].front()[axis];
      if (box.periodic[axis] != 0) depth = std::min(depth, std::min(share, 1 - share) * box.widths()[axis]);
    }
    by_depth.emplace_back(depth, entry);
  }
  std::ranges::sort(by_depth);
  for (std::size_t k = scanned_entries_max; k < by_depth.size(); ++k) places[by_depth[k].second].clear();
}

void check_field_formula(const Force& force, const Stage& stage, const Model& model, const SystemView& system,
                         const ForceField& field) {
  auto places = places_by_entry(force, system);
  keep_nearest_to_faces(places, system.box);
  const formula::FieldScan::Conditions conditions = conditions_in(stage, model, system, field);
  const double duration = stage.time_at(stage.last_step) - stage.first_time;
  for (std::size_t entry = 0; entry < places.size(); ++entry) {
    if (places[entry].empty()) continue;
    const auto& kernel = *static_cast<const formula::ExternalKernel*>(force.kernel(entry));
    for (const double progress : {0., 0.382, 1.}) {
      const formula::FieldScan lines(kernel.program, system.box, stage.first_time + progress * duration,
                                     places[entry]);
      if (const auto jump = allows_jumps(force, model) ? std::nullopt : lines.jump())
        refuse_jump(force, entry, *jump);
      for (int axis = 0; axis < system.box.dimensions && !kernel.allow_periodic && !model.is_trial; ++axis) {
        const auto fault =
            system.box.periodic[axis] != 0 ? lines.fault_at_faces(axis, conditions) : std::nullopt;
        if (!fault) continue;
        force.spec().settings.refuse(
            fmt::format("the energy or force differs between the faces of the periodic axis {}, and {}. Make "
                        "the axis false in system.periodic, use \"constant_force\" for a uniform pull, or "
                        "give the force allow_periodic = true",
                        "xyz"[axis], *fault));
      }
    }
  }
}

}  // namespace

void refuse_discontinuous_formulas(const Model& model, const SystemView& system, const ForceField& field,
                                   const std::deque<Stage>& stages) {
  // The answer depends on the box and the particles, and must not stop a run that has begun.
  if (system.snapshot.stage >= 0 && system.snapshot.step > model.start_step) return;
  for (const auto& force : field.forces()) {
    const KernelType& type = force->type();
    if (type.name != "formula" || !type.is_built_in() || type.family == Family::pair) continue;
    for (const Stage& stage : stages) {
      if (!force->is_active(stage.index)) continue;
      force->select(stage.index, {model.units, stage.spec.dt, system.box.dimensions});
      if (type.family == Family::external) {
        check_field_formula(*force, stage, model, system, field);
      } else if (!allows_jumps(*force, model)) {
        const std::size_t stride = (force->entry_count() - 1) / scanned_entries_max + 1;
        for (std::size_t entry = 0; entry < force->entry_count(); entry += stride)
          check_term_formula(*force, entry, system.box);
      }
    }
  }
}

}  // namespace perdure::engine
