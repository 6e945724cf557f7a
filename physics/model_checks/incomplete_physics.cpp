// Refuses a model whose run would silently leave something out, or would have to guess.

#include <algorithm>

#include "physics/constraints/rigid_terms.hpp"
#include "physics/forces/acted_on.hpp"
#include "physics/forces/force_survey.hpp"
#include "physics/forces/pair_parameters.hpp"
#include "physics/kernels/targets.hpp"
#include "physics/model_checks/model_checks.hpp"
#include "runtime/os/failure.hpp"
#include "runtime/os/quote.hpp"

namespace perdure::engine {
namespace {

bool is_ignored(const Model& model, const std::string& what) {
  const auto list = model.system.find("ignore");
  return list && std::ranges::any_of(list->list(), [&](const Setting& item) { return item.text() == what; });
}

std::string how_to_ignore(const char* what) {
  return fmt::format("add \"{}\" to system.ignore = [...]", what);
}

bool is_ever_active(const Force& force, const Model& model) {
  for (int stage = 0; stage < std::ssize(model.stages); ++stage) {
    if (force.is_active(stage)) return true;
  }
  return false;
}

// Force fields differ in this, and a file does not say which one it was made for unless it has exclusions.
void require_bonded_weights(const Model& model, const SystemView& system, const ForceField& field) {
  if (!model.system.find("file") || !has_bonds(system) || system.has_terms(term_kind::exclusions)) return;
  for (const auto& force : field.forces()) {
    const Setting& settings = force->spec().settings;
    if (force->type().family != Family::pair || force->type().pair.serves_all_types ||
        settings.find("bonded_weights"))
      continue;
    settings.refuse(
        "the system's file has bonds, so this force needs bonded_weights: [0, 0, 0] leaves out pairs one, "
        "two and three bonds apart, as LAMMPS does by default, and [1, 1, 1] keeps them, as bead-spring "
        "models do");
  }
}

void require_forces_on_terms(const Model& model, const SystemView& system, const ForceField& field) {
  const Topology topology = system.topology();
  const RigidTerms rigid(topology);
  for (std::size_t k = 0; k <= term_kind::crossterms; ++k) {
    const Terms& terms = topology[k];
    if (is_ignored(model, term_names[k])) continue;
    std::vector<bool> has_force(terms.type_names.size());
    for (const auto& force : field.forces()) {
      const Setting& settings = force->spec().settings;
      if (target_of(settings, force->type()).terms != k || own_list(force->type(), settings) ||
          !is_ever_active(*force, model))
        continue;
      for (const std::uint32_t type : chosen_types(settings, terms.type_names)) has_force[type] = true;
    }
    for (std::size_t term = 0; term < terms.types.size(); ++term) {
      if (has_force[terms.types[term]] || rigid.holds(k, term)) continue;
      model.system.refuse(
          fmt::format("no force acts on the {} of type {}; add a [[force]] for them, {}or {}", term_names[k],
                      in_quotes(terms.type_names[terms.types[term]]),
                      k <= term_kind::angles ? "hold them fixed with system.constraints, " : "",
                      how_to_ignore(term_names[k])));
    }
  }
}

void require_force_on_charges(const Model& model, const SystemView& system, const ForceField& field,
                              const std::deque<Stage>& stages) {
  if (is_ignored(model, "charges") ||
      std::ranges::all_of(system.charges, [](Real charge) { return charge == 0; }))
    return;
  for (const auto& force : field.forces()) {
    if (force->type().pair.ewald != nullptr && is_ever_active(*force, model)) return;
    if (holds_in_a_stage(*force, model, system, &ForceSurvey::reads_charges)) return;
  }
  // A user's integrator may read them, as for a magnetic field, and cannot be called on the host to find out.
  const auto is_users = [](const Integrator& integrator) { return !integrator.type().is_built_in(); };
  if (std::ranges::any_of(
          stages, [&](const Stage& stage) { return std::ranges::any_of(stage.integrators, is_users); }))
    return;
  model.system.refuse("no force acts on the particles' charges; add one such as \"pme\", or " +
                      how_to_ignore("charges"));
}

// A mesh comes with the whole Coulomb sum, so a second such force would count the charges twice.
void refuse_second_coulomb_force(const Stage& stage, const Model& model, const SystemView& system,
                                 const ForceField& field) {
  const auto mesh = std::ranges::find_if(field.forces(), [&](const auto& force) {
    return force->is_active(stage.index) && force->type().pair.ewald != nullptr;
  });
  if (mesh == field.forces().end()) return;
  for (const auto& force : field.forces()) {
    const KernelType& type = force->type();
    if (force == *mesh || !force->is_active(stage.index) || type.family != Family::pair) continue;
    if (type.pair.ewald == nullptr &&
        !(type.is_built_in() && ForceSurvey(*force, model, system, stage.index).reads_charges()))
      continue;
    force->spec().settings.refuse(
        fmt::format("in stage {}, the force {} is the whole Coulomb sum already, so this one would count the "
                    "charges twice; keep one of them",
                    stage.index, in_quotes((*mesh)->spec().name)));
  }
}

// Frozen and driven particles are held on purpose.
void require_rotation(const Force& force, const std::vector<bool>& turned_types, const Stage& stage,
                      const SystemView& system) {
  for (const Integrator& integrator : stage.integrators) {
    const KernelType& type = integrator.type();
    if (type.integrator.rotates || type.integrator.prescribes_motion) continue;
    for (std::uint32_t id_index = 0; id_index < system.size(); ++id_index) {
      if (!turned_types[system.types[id_index]] ||
          !integrator.group().contains(system.types[id_index], id_index))
        continue;
      force.spec().settings.refuse(
          fmt::format("this force exerts a torque on particle {}, which the integrator \"{}\" of stage {} "
                      "does not turn; use one that does, or {}",
                      system.ids[id_index], type.name, stage.index, how_to_ignore("torques")));
    }
  }
}

// Its default of 1 means nothing in a system of units.
void require_rotational_friction(const Stage& stage) {
  for (std::size_t place = 0; place < stage.integrators.size(); ++place) {
    const KernelType& type = stage.integrators[place].type();
    const Setting& settings = stage.spec.integrators[place];
    if (type.is_built_in() && type.name == "active_brownian" && !settings.find("rotational_friction"))
      settings.refuse(
          "a force exerts torques, so outside reduced units it needs the key \"rotational_friction\"");
  }
}

void check_force_in_stage(Force& force, const Stage& stage, const Model& model, const SystemView& system) {
  const Setting& settings = force.spec().settings;
  const auto in_stage = stage_override(stage.spec, force.spec());
  const auto from = force.type().family == Family::pair ? switch_start(settings, force.type()) : std::nullopt;
  if (force.type().pair.is_long_ranged && !settings.find("shift") && !from &&
      !(in_stage && in_stage->find("shift"))) {
    settings.refuse(
        "this potential is far from zero at any cutoff, so a run must choose its `shift`: \"force\" "
        "conserves energy, \"energy\" keeps the plain force, and with \"none\" the energy jumps as pairs "
        "cross the cutoff");
  }
  if (from && ForceSurvey(force, model, system, stage.index).reads_velocities()) {
    from->refuse(
        "a switch would scale this force's friction and noise alike, which gives too low a temperature");
  }

  if (is_ignored(model, "torques")) return;
  const std::vector<bool> turned_types = ForceSurvey(force, model, system, stage.index).turned_types();
  if (std::ranges::count(turned_types, true) == 0) return;
  require_rotation(force, turned_types, stage, system);
  if (!model.units.is_reduced()) require_rotational_friction(stage);
}

}  // namespace

void refuse_incomplete_physics(const Model& model, const SystemView& system, const ForceField& field,
                               const std::deque<Stage>& stages) {
  require_bonded_weights(model, system, field);
  if (model.is_trial) return;
  for (const Stage& stage : stages) refuse_second_coulomb_force(stage, model, system, field);
  // A file with forces has one for everything, so what `system.forces` leaves without is meant to be.
  if (!model.system.find("forces")) {
    require_forces_on_terms(model, system, field);
    require_force_on_charges(model, system, field, stages);
  }
  for (const Stage& stage : stages) {
    for (const auto& force : field.forces()) {
      if (stage.spec.steps > 0 && force->is_active(stage.index))
        check_force_in_stage(*force, stage, model, system);
    }
  }
}

}  // namespace perdure::engine
